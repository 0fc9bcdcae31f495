"""Scoring rows by C5.0's trees, boosted trees and rule sets."""

from collections.abc import Callable, Sequence

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import SEVERAL_BRANCHES, UNCOVERED, Scorer, Scores
from duckgrove.udf.models.model import Model, damaged
from duckgrove.udf.trees.c50.merits import boosted_merits, smoothed, stakes, tie_breaks, tree_merits
from duckgrove.udf.trees.tree import Grove, Tree, class_shares, roots_of
from duckgrove.udf.trees.walking import SPREAD, vote, walker

# A rule's vote is its confidence in these parts, so that sums are exact.
FULL_VOTE = 1000
# Marks boosted trees that each vote for one class. Without it, a row that goes down several
# branches splits a tree's vote among their classes.
WHOLE_VOTES = "whole_votes"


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
    priors, tree_counts = shares[grove.roots[grove.bounds[:-1]]], np.diff(grove.bounds)
    votes_whole = np.array([WHOLE_VOTES in model.arrays for model in models])
    recount = _whole_voter(models, grove) if votes_whole.any() else None
    # SPREAD, which is -1, finds the entry appended to each.
    rules = np.append(
        np.where(tree.nodes["rule_id"] > 0, tree.nodes["rule_id"], UNCOVERED), SEVERAL_BRANCHES
    )
    predictions = np.append(tree.nodes["prediction"], -1)
    confidences = np.append(merits.max(axis=1), 0)

    def score(inputs: Floats, which: Ints) -> Scores:
        sums, ends = walk(inputs, which)
        votes, size = sums[:, :width], sums[:, -1:]
        trials = tree_counts[which, None]
        if recount:
            is_spread = (ends == SPREAD) & (np.arange(ends.shape[1]) < trials)
            rows = np.flatnonzero(is_spread.any(axis=1) & votes_whole[which])
            votes[rows] = recount(inputs[rows], which[rows])
        choice = (votes + breaks[which]).argmax(axis=1)
        values = (size * sums[:, width:-1] + priors[which]) / (size + 1)
        if ends.shape[1] == 1:
            return Scores(values, choice, rules[ends[:, 0]])
        is_voted = trials[:, 0] > 1
        agreeing = np.where(predictions[ends] == choice[:, None], ends, -1)
        surest = agreeing[np.arange(len(ends)), confidences[agreeing].argmax(axis=1)]
        # One more voter, who knows nothing, keeps any class from being impossible.
        is_class = np.isfinite(breaks[which])
        voted = votes + is_class / is_class.sum(axis=1, keepdims=True) / trials
        values[is_voted] = (voted / voted.sum(axis=1, keepdims=True))[is_voted]
        return Scores(values, choice, rules[np.where(is_voted, surest, ends[:, 0])])

    return score


def _whole_voter(models: Sequence[Model], grove: Grove) -> Callable[[Floats, Ints], Floats]:
    """Return a count of votes in which each tree first pools the leaves that a row reaches."""
    tree, roots, bounds = grove
    shares, width, ends = tree.shares(), tree.weights.shape[1], [*roots[1:], len(tree.nodes)]
    # No merit is below -1, so a class that only another group has cannot win.
    merits, staked = np.full_like(shares, -2), np.zeros_like(shares)
    for place, model in enumerate(models):
        costs, count = model.arrays.get("costs"), len(model.classes)
        for trial in range(bounds[place], bounds[place + 1]):
            own = np.s_[roots[trial] : ends[trial], :count]
            breaks = tie_breaks(tree.weights[roots[trial], :count])
            merits[own] = tree_merits(shares[own], costs) + breaks
            staked[own] = shares[own] * stakes(costs, count)
    each_alone = Grove(tree, roots, np.arange(len(roots) + 1))
    walk = walker(each_alone, np.column_stack([merits, staked, tree.weights.sum(axis=1)]))
    priors, tree_counts = class_shares(staked[roots]), np.diff(bounds)

    def count_votes(inputs: Floats, which: Ints) -> Floats:
        votes = np.zeros((len(which), width))
        for trial in range(tree_counts[which].max(initial=0)):
            rows = np.flatnonzero(trial < tree_counts[which])
            voters = bounds[which[rows]] + trial
            sums, _ = walk(inputs[rows], voters)
            choice = sums[:, :width].argmax(axis=1)
            confidences = smoothed(sums[:, width:-1] * sums[:, -1:], priors[voters])
            votes[rows, choice] += confidences[np.arange(len(rows)), choice]
        return votes

    return count_votes


def rule_set_scorer(models: Sequence[Model]) -> Scorer:
    tree, roots, bounds = Grove.of(models)
    class_counts = np.array([len(model.classes) for model in models])
    rules = np.where(tree.nodes["rule_id"] > 0, tree.nodes["rule_id"], UNCOVERED).astype(np.int64)

    def score(inputs: Floats, which: Ints) -> Scores:
        by_model = np.argsort(which, kind="stable")
        counted = vote(*tree, roots, bounds, which[by_model], inputs.take(by_model, axis=0))
        places = np.argsort(by_model, kind="stable")
        votes, surest, voters = (part.take(places, axis=0) for part in counted)
        rows, choice, count = np.arange(len(which)), votes.argmax(axis=1), class_counts[which, None]
        # The vote's shares, drawn towards even until a unanimous one is its best rule's confidence.
        confidence = surest[rows, choice, None] / FULL_VOTE
        trust = np.clip((confidence * count - 1) / np.maximum(count - 1, 1), 0.001, 0.999)
        even = (np.arange(votes.shape[1]) < count) / count
        values = trust * votes / votes.sum(axis=1, keepdims=True) + (1 - trust) * even
        return Scores(values, choice, rules[voters[rows, choice]])

    return score
