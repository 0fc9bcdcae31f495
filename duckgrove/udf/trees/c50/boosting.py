"""C5.0's boosting: each trial moves weight to the cases that the last one got wrong."""

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.trees.c50.builder import Builder
from duckgrove.udf.trees.c50.rules import classify_by_rules, rule_set
from duckgrove.udf.trees.tree import LEAF, Tree

# A trial's answer: one tree, or rules as chains and then a bare leaf for their default.
Member = list[Tree]


def boost(builder: Builder) -> list[Member]:
    options, cases, inputs = builder.options, builder.cases, builder.examples.inputs
    members: list[Member] = []
    given = cases.weights
    votes = np.zeros(
        (len(inputs) * (options.trials > 1), len(builder.examples.classes)), np.float32
    )
    for trial in range(1, options.trials + 1):
        tree = builder.tree(cases, regrows=trial == 1, is_global=options.global_pruning)
        member = rule_set(builder, tree, cases, inputs) if options.rules else [tree]
        if trial == options.trials:
            return [*members, member]
        choice, confidence = (
            classify_by_rules(member, inputs) if options.rules else builder.classify(tree, inputs)
        )
        is_wrong = choice != cases.labels
        wrong = cases.weights[is_wrong].sum()
        is_useless = wrong >= 0.49 * len(inputs) or len(member[0].nodes) == 1
        if trial == 1 or not is_useless:
            members.append(member)
        if wrong < 0.1 or (is_useless and (trial > 1 or wrong >= 0.49 * len(inputs))):
            break
        if trial == 1:
            leaves = np.count_nonzero(tree.nodes["feature"] == LEAF)
            builder = builder.changed(leaves_per_case=1.1 * leaves / len(inputs))
        votes[np.arange(len(inputs)), choice] += confidence
        weights = reweighted(cases.weights, is_wrong, given)
        if 2 * trial > options.trials:
            live = _still_winnable(votes, cases.labels, options.trials - trial)
            cases, inputs, votes = cases.take(live), inputs[live], votes[live]
            weights, given = weights[live], given[live]
        cases = cases._replace(weights=np.maximum(weights / weights.mean(), 0.001))
    return members if len(members) > 2 else members[:1]


def reweighted(weights: Floats, is_wrong: Flags, given: Floats) -> Floats:
    """Move a quarter of the lead of the right cases to the wrong ones, by their `given` weights."""
    right = weights[~is_wrong].sum()
    moved = (right - weights[is_wrong].sum()) / 4
    return np.where(
        is_wrong, weights + moved * given / given[is_wrong].sum(), weights * (right - moved) / right
    )


def _still_winnable(votes: Array, labels: Ints, trials_left: int) -> Ints:
    return np.flatnonzero(votes.max(axis=1) - votes[np.arange(len(labels)), labels] <= trials_left)
