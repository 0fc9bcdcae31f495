"""Binary trees whose leaves are summed: the stored form of forests and boosted models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.learners.learner import Fitted, Learner, Predictor
from duckgrove.udf.learners.storage import joined, require, stored

# A row goes left if its value is at most `threshold`. A leaf has feature -1, and its votes run
# from `left` up to `right`; they are sparse, since most leaves hold few of the classes.
NODE = np.dtype(
    [("feature", "<i4"), ("threshold", "<f4"), ("left", "<i4"), ("right", "<i4"), ("nan_left", "?")]
)
VOTE = np.dtype([("output", "<i2"), ("value", "<f8")])
# A sweep tests every row at a node, which pays only near the root and with many rows.
_MOST_SWEPT_NODES, _LEAST_SWEPT_ROWS = 255, 128


class Tree(NamedTuple):
    """A library's tree: an entry for each node, parents first, and then one for each vote.

    A leaf's `left` is negative. Votes are in the order of their nodes.
    """

    feature: Array
    threshold: Array
    left: Array
    right: Array
    nan_left: Array
    vote_node: Ints
    vote_output: Array
    vote_value: Array


def tree_arrays(trees: Sequence[Tree]) -> dict[str, Array]:
    """Store all the trees in one pass. Indices count from each tree's first node and vote."""
    node_counts = np.array([len(tree.left) for tree in trees], np.int32)
    vote_counts = np.array([len(tree.vote_node) for tree in trees], np.int32)
    nodes, votes = np.empty(node_counts.sum(), NODE), np.empty(vote_counts.sum(), VOTE)
    if trees:
        every = Tree(*map(np.concatenate, zip(*trees, strict=True)))
        voters = every.vote_node + _starts(node_counts).repeat(vote_counts)
        held = np.bincount(voters, minlength=len(nodes))
        first_vote = _starts(held) - _starts(vote_counts).repeat(node_counts)
        # Values are float32, so a threshold that is rounded down decides the same way.
        nearest = every.threshold.astype(np.float32)
        below = np.where(nearest > every.threshold, np.nextafter(nearest, -np.inf), nearest)
        is_leaf = every.left < 0
        nodes["feature"] = np.where(is_leaf, -1, every.feature)
        nodes["threshold"] = np.where(is_leaf, 0, below)
        nodes["left"] = np.where(is_leaf, first_vote, every.left)
        nodes["right"] = np.where(is_leaf, first_vote + held, every.right)
        nodes["nan_left"] = np.where(is_leaf, False, every.nan_left)
        votes["output"], votes["value"] = every.vote_output, every.vote_value
    return {"nodes": nodes, "votes": votes, "node_counts": node_counts, "vote_counts": vote_counts}


class Ensemble(Learner):
    """Averages its trees in double precision, as scikit-learn does, or sums them in single."""

    is_trees = True
    is_slow_to_score = True

    def predictor(self, fitted: Sequence[Fitted]) -> Predictor:
        parts = zip(*map(self._checked, fitted), strict=True)
        (nodes, _), (votes, _), (node_counts, first_tree), (vote_counts, _) = map(joined, parts)
        roots, first_vote = np.cumsum(np.append(0, node_counts)), _starts(vote_counts)
        tree_counts = np.diff(first_tree)

        def predict(matrix: Floats, which: Ints, outputs: int) -> Floats:
            sums = np.zeros((len(which), outputs))
            trees = (first_tree, roots, first_vote, nodes, votes)
            by_row = matrix.astype(np.float32)
            _add_votes(by_row, by_row.T.copy(), which, *trees, not self.is_averaging, sums)
            return sums / tree_counts[which, None] if self.is_averaging else sums

        return predict

    def _checked(self, fitted: Fitted) -> tuple[Array, Array, Array, Array]:
        model, width, outputs = fitted
        node_counts = stored(model, "node_counts", np.int32)
        vote_counts = stored(model, "vote_counts", np.int32, len(node_counts))
        require(node_counts > 0, vote_counts >= 0, len(node_counts) or not self.is_averaging)
        nodes = stored(model, "nodes", NODE, node_counts.sum())
        votes = stored(model, "votes", VOTE, vote_counts.sum())
        place = np.arange(len(nodes)) - _starts(node_counts).repeat(node_counts)
        is_leaf = nodes["feature"] < 0
        lowest = np.where(is_leaf, 0, place + 1)
        highest = np.where(is_leaf, *np.repeat([vote_counts, node_counts - 1], node_counts, axis=1))
        for child in (nodes["left"], nodes["right"]):
            require(child >= lowest, child <= highest)
        require(nodes["feature"] < width, votes["output"] >= 0, votes["output"] < outputs)
        return nodes, votes, node_counts, vote_counts


def _starts(counts: Array) -> Ints:
    return np.cumsum(counts, dtype=np.int64) - counts


@njit(cache=True, nogil=True)
def _add_votes(
    by_row: Array,
    by_column: Array,
    which: Ints,
    first_tree: Ints,
    roots: Ints,
    first_vote: Ints,
    nodes: Array,
    votes: Array,
    in_float32: bool,
    sums: Floats,
) -> None:
    # Unsigned indices spare a test for negative ones.
    places, live = np.empty(len(which), np.uint32), np.empty(len(which), np.uint64)
    start = 0
    while start < len(which):
        model, end = which[start], start + 1
        while end < len(which) and which[end] == model:
            end += 1
        # A tree at a time, so that it stays in the processor's cache.
        for tree in range(first_tree[model], first_tree[model + 1]):
            own, own_votes = nodes[roots[tree] :], votes[first_vote[tree] :]
            size, reached = roots[tree + 1] - roots[tree], places[start:end]
            for at in range(len(reached)):
                reached[at] = 0
            # Parents come first, so each node in turn can pass its rows on, many in an instruction.
            swept = min(size, _MOST_SWEPT_NODES) if len(reached) >= _LEAST_SWEPT_ROWS else 0
            for index in range(swept):
                node = own[index]
                if node["feature"] < 0:
                    continue
                values, bound = by_column[node["feature"], start:end], node["threshold"]
                here, nan_left = np.uint32(index), node["nan_left"]
                left, right = np.uint32(node["left"]), np.uint32(node["right"])
                for at in range(len(reached)):
                    value, now = values[at], reached[at]
                    goes_left = (value <= bound) | (np.isnan(value) & nan_left)
                    reached[at] = (left if goes_left else right) if now == here else now
            count = 0
            for place in range(start, end if swept < size else start):
                live[count] = place
                count += own[places[place]]["feature"] >= 0
            # Below those, each row takes a step in turn, with no jump that depends on its value.
            while count:
                kept = np.uint64(0)
                for row in live[:count]:
                    node = own[places[row]]
                    value = by_row[row, np.uint32(node["feature"])]
                    goes_left = (value <= node["threshold"]) | (np.isnan(value) & node["nan_left"])
                    child = np.uint64(node["right"] + goes_left * (node["left"] - node["right"]))
                    places[row], live[kept] = child, row
                    kept += np.uint64(own[child]["feature"] >= 0)
                count = int(np.int64(kept))
            for leaf_row in range(start, end):
                node, totals = own[places[leaf_row]], sums[leaf_row]
                for place in range(node["left"], node["right"]):
                    vote = own_votes[np.uint64(place)]
                    output = np.uint64(vote["output"])
                    total = totals[output] + vote["value"]
                    totals[output] = np.float32(total) if in_float32 else total
        start = end
