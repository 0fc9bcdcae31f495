"""Scoring rows by C5.0's trees, boosted trees and rule sets."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import SEVERAL_BRANCHES, UNCOVERED, Scorer, Scores
from duckgrove.udf.models.model import Model, damaged
from duckgrove.udf.trees.c50.merits import (
    boosted_merits,
    choices,
    smoothed,
    stakes,
    tie_breaks,
    tree_merits,
)
from duckgrove.udf.trees.tree import Grove, Tree, class_shares, roots_of
from duckgrove.udf.trees.walking import SPREAD, finder, vote, walker

# A rule's vote is its confidence in these parts, so that sums are exact.
FULL_VOTE = 1000
# Marks boosted trees that each vote for one class. Without it, a row that goes down several
# branches splits a tree's vote among their classes.
WHOLE_VOTES = "whole_votes"


def _costs(model: Model) -> Floats | None:
    costs = model.arrays.get("costs")
    if costs is not None and costs.shape != (len(model.classes),) * 2:
        raise damaged()
    return costs


def merits_of(model: Model) -> Floats:
    tree, roots, costs = Tree.of(model), roots_of(model), _costs(model)
    return (
        boosted_merits(tree, roots, costs) if len(roots) > 1 else tree_merits(tree.shares(), costs)
    )


def tree_scorer(models: Sequence[Model]) -> Scorer:
    grove = Grove.of(models)
    if len(grove.roots) > len(models):
        return _summing_scorer(models, grove)
    # With one tree each, a row that ends at one node takes that node's answer as it stands.
    tree, find = grove.tree, finder(grove)
    labels = np.concatenate([choices(Tree.of(model).weights, _costs(model)) for model in models])
    chances, sizes = tree.shares(), tree.weights.sum(axis=1, keepdims=True)
    priors, rules = chances[grove.roots], _rule_ids(tree)
    chances *= sizes
    for own, prior in zip(np.split(chances, grove.roots[1:]), priors, strict=True):
        own += prior
    chances /= sizes + 1
    summing = cache(lambda: _summing_scorer(models, grove))

    def score(inputs: Floats, which: Ints) -> Scores:
        ends = find(inputs, which)
        scores = Scores(chances.take(ends, axis=0), labels[ends], rules[ends])
        if len(rows := np.flatnonzero(ends == SPREAD)):
            summed = summing()(inputs.take(rows, axis=0), which[rows])
            scores.values[rows], scores.choice[rows] = summed.values, summed.choice
        return scores

    return score


def _rule_ids(tree: Tree) -> Ints:
    """Return each node's rule. SPREAD, which is -1, finds the entry appended."""
    ids = tree.nodes["rule_id"]
    return np.append(np.where(ids > 0, ids, UNCOVERED), SEVERAL_BRANCHES)


def _summing_scorer(models: Sequence[Model], grove: Grove) -> Scorer:
    """Score by the sum over every node that a row reaches, in one tree or several."""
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
    rules = _rule_ids(tree)
    # SPREAD finds the entry appended to each of these, too.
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
    # A stored array is read-only, which would compile the kernel a second time.
    tree = tree._replace(weights=np.require(tree.weights, requirements="W"))
    class_counts = np.array([len(model.classes) for model in models])
    rules = _rule_ids(tree)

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
