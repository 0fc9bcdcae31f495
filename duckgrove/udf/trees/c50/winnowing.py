"""Winnowing: finding the features that a tree is better without."""

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.stopping import check
from duckgrove.udf.trees.c50.builder import Builder
from duckgrove.udf.trees.tree import LEAF, Tree


def winnow(builder: Builder) -> Ints:
    """Return the features to keep, judging a tree from half the cases by the other half."""
    cases, is_tested = builder.cases, np.zeros_like(builder.problem.is_tested)
    by_class = np.argsort(cases.labels, kind="stable")
    first, held_out = cases.take(by_class[::2]), by_class[1::2]
    least = max(builder.problem.min_cases / 2, 2.0)
    trial = builder.changed(min_cases=least, floor_by_mean=0.0, floor_by_bits=0.0)
    inputs, labels = builder.examples.inputs[held_out], cases.labels[held_out]
    weights = cases.weights[held_out] / builder.problem.multipliers[labels]

    def loss(tree: Tree, inputs: Floats) -> float:
        check(builder.problem.stop)
        choice, _ = builder.classify(tree, inputs)
        costs = choice != labels if builder.costs is None else builder.costs[choice, labels]
        return float(weights @ costs)

    tree = trial.changed(is_tested=is_tested).tree(first, regrows=False, is_global=False)
    least_loss, kept = loss(tree, inputs), is_tested.copy()
    for feature in np.setdiff1d(tree.nodes["feature"], [LEAF]):
        column = inputs[:, feature].copy()
        inputs[:, feature] = np.nan
        kept[feature] = loss(tree, inputs) >= least_loss
        inputs[:, feature] = column
    if (kept != is_tested).any():
        rebuilt = trial.changed(usable=np.flatnonzero(kept)).tree(
            first, regrows=False, is_global=False
        )
        kept = is_tested if loss(rebuilt, inputs) > least_loss else kept
    # Half of a small table may be too little for any test, and then it judges nothing.
    return np.flatnonzero(kept) if kept.any() else builder.problem.usable
