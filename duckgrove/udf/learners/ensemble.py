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


class Tree(NamedTuple):
    """Children come after their parent. Indices count from this tree's first node and vote."""

    nodes: Array
    votes: Array

    @classmethod
    def of(
        cls,
        feature: Array,
        threshold: Array,
        left: Array,
        right: Array,
        nan_left: Array,
        vote_node: Ints,
        vote_output: Array | int,
        vote_value: Array,
    ) -> "Tree":
        """Build from an entry per node (a leaf's `left` is negative) and votes sorted by node."""
        nodes, votes = np.empty(len(left), NODE), np.empty(len(vote_node), VOTE)
        is_leaf, bounds = left < 0, vote_node.searchsorted(np.arange(len(left) + 1))
        nodes["feature"] = np.where(is_leaf, -1, feature)
        nodes["threshold"] = np.where(is_leaf, 0, threshold)
        nodes["left"] = np.where(is_leaf, bounds[:-1], left)
        nodes["right"] = np.where(is_leaf, bounds[1:], right)
        nodes["nan_left"] = np.where(is_leaf, False, nan_left)
        votes["output"], votes["value"] = vote_output, vote_value
        return cls(nodes, votes)


def tree_arrays(trees: Sequence[Tree]) -> dict[str, Array]:
    return {
        "nodes": np.frombuffer(b"".join(tree.nodes.tobytes() for tree in trees), NODE),
        "votes": np.frombuffer(b"".join(tree.votes.tobytes() for tree in trees), VOTE),
        "node_counts": np.array([len(tree.nodes) for tree in trees], np.int32),
        "vote_counts": np.array([len(tree.votes) for tree in trees], np.int32),
    }


class Ensemble(Learner):
    """Averages its trees in double precision, as scikit-learn does, or sums them in single."""

    is_trees = True

    def predictor(self, fitted: Sequence[Fitted]) -> Predictor:
        parts = zip(*map(self._checked, fitted), strict=True)
        (nodes, _), (votes, _), (node_counts, first_tree), (vote_counts, _) = map(joined, parts)
        roots, first_vote = (np.cumsum(n, dtype=np.int64) - n for n in (node_counts, vote_counts))
        tree_counts = np.diff(first_tree)

        def predict(matrix: Floats, which: Ints, outputs: int) -> Floats:
            sums = np.zeros((len(which), outputs))
            trees = (first_tree, roots, first_vote, nodes, votes)
            _add_votes(matrix.astype(np.float32), which, *trees, not self.is_averaging, sums)
            return sums / tree_counts[which, None] if self.is_averaging else sums

        return predict

    def _checked(self, fitted: Fitted) -> tuple[Array, Array, Array, Array]:
        model, width, outputs = fitted
        node_counts = stored(model, "node_counts", np.int32)
        vote_counts = stored(model, "vote_counts", np.int32, len(node_counts))
        require(node_counts > 0, vote_counts >= 0, len(node_counts) or not self.is_averaging)
        nodes = stored(model, "nodes", NODE, node_counts.sum())
        votes = stored(model, "votes", VOTE, vote_counts.sum())
        place = np.arange(len(nodes)) - np.repeat(np.cumsum(node_counts) - node_counts, node_counts)
        is_leaf = nodes["feature"] < 0
        lowest = np.where(is_leaf, 0, place + 1)
        highest = np.where(is_leaf, *np.repeat([vote_counts, node_counts - 1], node_counts, axis=1))
        for child in (nodes["left"], nodes["right"]):
            require(child >= lowest, child <= highest)
        require(nodes["feature"] < width, votes["output"] >= 0, votes["output"] < outputs)
        return nodes, votes, node_counts, vote_counts


@njit(cache=True, nogil=True)
def _add_votes(
    matrix: Array,
    which: Ints,
    first_tree: Ints,
    roots: Ints,
    first_vote: Ints,
    nodes: Array,
    votes: Array,
    in_float32: bool,
    sums: Floats,
) -> None:
    start = 0
    while start < len(which):
        model, end = which[start], start + 1
        while end < len(which) and which[end] == model:
            end += 1
        # A tree at a time, so that it stays in the processor's cache.
        for tree in range(first_tree[model], first_tree[model + 1]):
            root = roots[tree]
            for row in range(start, end):
                node = nodes[root]
                while node["feature"] >= 0:
                    value = matrix[row, node["feature"]]
                    goes_left = node["nan_left"] if np.isnan(value) else value <= node["threshold"]
                    node = nodes[root + (node["left"] if goes_left else node["right"])]
                for place in range(node["left"], node["right"]):
                    vote = votes[first_vote[tree] + place]
                    total = sums[row, vote["output"]] + vote["value"]
                    sums[row, vote["output"]] = np.float32(total) if in_float32 else total
        start = end
