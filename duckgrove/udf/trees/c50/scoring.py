"""Scoring rows by C5.0's trees, boosted trees and rule sets."""

from collections.abc import Sequence

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import SEVERAL_BRANCHES, UNCOVERED, Scorer, Scores
from duckgrove.udf.models.model import Model, damaged
from duckgrove.udf.trees.c50.merits import boosted_merits, tie_breaks, tree_merits
from duckgrove.udf.trees.tree import Grove, Tree, roots_of
from duckgrove.udf.trees.walking import vote, walker

# A rule's vote is its confidence in these parts, so that sums are exact.
FULL_VOTE = 1000


def merits_of(model: Model) -> Floats:
    tree, roots, costs = Tree.of(model), roots_of(model), model.arrays.get("costs")
    if costs is not None and costs.shape != (len(model.classes),) * 2:
        raise damaged()
    return (
        boosted_merits(tree, roots, costs) if len(roots) > 1 else tree_merits(tree.shares(), costs)
    )


def tree_scorer(models: Sequence[Model]) -> Scorer:
    grove = Grove.of(models)
    tree, width = grove.tree, grove.tree.weights.shape[1]
    shares, merits = tree.shares(), np.zeros_like(tree.weights)
    breaks, start = np.full((len(models), width), -np.inf), 0
    for place, model in enumerate(models):
        own = merits_of(model)
        merits[start : start + len(own), : own.shape[1]] = own
        breaks[place, : own.shape[1]] = tie_breaks(model.arrays["weights"][0])
        start += len(own)
    walk = walker(grove, np.column_stack([merits, shares, tree.weights.sum(axis=1)]))
    priors, is_boosted = shares[grove.roots[grove.bounds[:-1]]], np.diff(grove.bounds) > 1
    # SPREAD, which is -1, finds the entry appended to each.
    rules = np.append(
        np.where(tree.nodes["rule_id"] > 0, tree.nodes["rule_id"], UNCOVERED), SEVERAL_BRANCHES
    )
    predictions = np.append(tree.nodes["prediction"], -1)
    confidences = np.append(merits.max(axis=1), 0)

    def score(inputs: Floats, which: Ints) -> Scores:
        sums, ends = walk(inputs, which)
        votes, size = sums[:, :width], sums[:, -1:]
        choice = (votes + breaks[which]).argmax(axis=1)
        values = (size * sums[:, width:-1] + priors[which]) / (size + 1)
        if ends.shape[1] == 1:
            return Scores(values, choice, rules[ends[:, 0]])
        is_voted = is_boosted[which]
        agreeing = np.where(predictions[ends] == choice[:, None], ends, -1)
        surest = agreeing[np.arange(len(ends)), confidences[agreeing].argmax(axis=1)]
        trials = np.diff(grove.bounds)[which, None]
        # One more voter, who knows nothing, keeps any class from being impossible.
        is_class = np.isfinite(breaks[which])
        voted = votes + is_class / is_class.sum(axis=1, keepdims=True) / trials
        values[is_voted] = (voted / voted.sum(axis=1, keepdims=True))[is_voted]
        return Scores(values, choice, rules[np.where(is_voted, surest, ends[:, 0])])

    return score


def rule_set_scorer(models: Sequence[Model]) -> Scorer:
    tree, roots, bounds = Grove.of(models)
    class_counts = np.array([len(model.classes) for model in models])
    rules = np.where(tree.nodes["rule_id"] > 0, tree.nodes["rule_id"], UNCOVERED).astype(np.int64)

    def score(inputs: Floats, which: Ints) -> Scores:
        votes, surest, voters = vote(*tree, roots, bounds, which, inputs)
        rows, choice, count = np.arange(len(which)), votes.argmax(axis=1), class_counts[which, None]
        # The vote's shares, drawn towards even until a unanimous one is its best rule's confidence.
        confidence = surest[rows, choice, None] / FULL_VOTE
        trust = np.clip((confidence * count - 1) / np.maximum(count - 1, 1), 0.001, 0.999)
        even = (np.arange(votes.shape[1]) < count) / count
        values = trust * votes / votes.sum(axis=1, keepdims=True) + (1 - trust) * even
        return Scores(values, choice, rules[voters[rows, choice]])

    return score
