"""What C5.0's kernels work on: coded cases, fixed settings, and a tree in the making."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats, Ints

# A feature's kind. A category of two values can only be cut, so it counts as ORDERED.
NUMBER, ORDERED, CATEGORY = range(3)
MISSING = 0
NO_CUT = -1
# Subsets are sought among at most this many blocks of values.
MAX_BLOCKS = 128
# A branch lighter than this holds nothing.
EMPTY = 0.05

# A cut sends codes up to `cut` to its first child. A subset test has edges of (code, branch),
# sorted by code, and a last child for every other code.
NODE = np.dtype(
    [
        ("feature", "i4"),
        ("cut", "i4"),
        ("first_child", "i4"),
        ("child_count", "i4"),
        ("first_edge", "i4"),
        ("edge_count", "i4"),
        ("is_grown", "i4"),
        ("is_saved", "i4"),
        ("weight", "f8"),
        # The part of a case that comes here when the parent's feature is missing.
        ("share", "f8"),
        # Training errors as a leaf and as first grown; then the errors expected after pruning.
        ("leaf_errors", "f8"),
        ("grown_errors", "f8"),
        ("estimate", "f8"),
    ]
)
# The best test on one feature.
OFFER = np.dtype(
    [("gain", "f8"), ("spread", "f8"), ("branches", "i8"), ("cut", "i8"), ("edge_count", "i8")]
)


class Cases(NamedTuple):
    """`codes` is features by cases: MISSING, or a value's rank from 1."""

    codes: Array
    labels: Array
    weights: Floats

    def take(self, rows: Array) -> "Cases":
        return Cases(self.codes.take(rows, axis=1), self.labels.take(rows), self.weights.take(rows))

    def every_row(self) -> Array:
        return np.arange(len(self.labels), dtype=np.uint32)


class Problem(NamedTuple):
    """What holds for a whole tree. A code's value is `levels[first_level[feature] + code]`."""

    kinds: Ints
    levels: Floats
    first_level: Ints
    has_missing: Flags
    usable: Ints
    # Set for each feature that is ever tested, pruned or not.
    is_tested: Flags
    # What two-class costs multiplied each class's weights by.
    multipliers: Floats
    # n log n for whole n. The log-free criterion has none.
    n_log_n: Floats
    log_stirling: Floats
    stop: Flags
    min_cases: float
    cf: float
    z: float
    # The gain floor's weights on the candidates' mean gain, and on the bits that name one of them.
    floor_by_mean: float
    floor_by_bits: float
    leaves_per_case: float


class Draft(NamedTuple):
    """Node 0 is the root. `used` counts the nodes and edges filled; `weights` is by class."""

    nodes: Array
    edges: Array
    weights: Floats
    used: Ints

    @classmethod
    def seed(cls, class_count: int) -> "Draft":
        nodes, edges = np.zeros(1, NODE), np.zeros((0, 2), np.int32)
        return cls(nodes, edges, np.zeros((1, class_count)), np.array([1, 0]))

    def with_room(self, node_count: int, edge_count: int) -> "Draft":
        """Return a copy that has room for so many more nodes and edges."""
        nodes, edges = self.used
        larger = Draft(
            np.empty(nodes + node_count, NODE),
            np.empty((edges + edge_count, 2), np.int32),
            np.empty((nodes + node_count, self.weights.shape[1])),
            self.used.copy(),
        )
        larger.nodes[:nodes], larger.weights[:nodes] = self.nodes[:nodes], self.weights[:nodes]
        larger.edges[:edges] = self.edges[:edges]
        return larger

    def grafted(self, subtrees: Sequence["Draft"]) -> "Draft":
        """Return this root over new subtrees, one for each of its children."""
        stump = self._replace(used=np.array([1 + len(subtrees), self.nodes["edge_count"][0]]))
        whole = stump.with_room(*np.sum([subtree.used for subtree in subtrees], axis=0))
        for child, subtree in enumerate(subtrees, 1):
            node, edge = whole.used
            whole.used[:] += subtree.used
            placed = whole.nodes[node : whole.used[0]]
            placed[:], whole.weights[node : whole.used[0]] = subtree.nodes, subtree.weights
            placed["first_child"] += node
            placed["first_edge"] += edge
            whole.edges[edge : whole.used[1]] = subtree.edges
            whole.nodes[child], whole.weights[child] = placed[0], subtree.weights[0]
        return whole
