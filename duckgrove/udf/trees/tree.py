"""The format of a classification tree: flat arrays, with parents before their children."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.models.model import Model, damaged

LEAF = -1
NO_BRANCH = -1
MAX_DEPTH = 200

# A node's children are adjacent, and a branch is a child's place among them. Its edges are sorted
# by value. For a cut, a value takes the first edge that is not below it; for a category, the equal
# one. `other` is the branch for a value with no edge, and `missing` for NULL.
NODE = np.dtype(
    [
        ("feature", "<i4"),
        ("is_cut", "<i4"),
        ("first_child", "<i4"),
        ("child_count", "<i4"),
        ("first_edge", "<i4"),
        ("edge_count", "<i4"),
        ("other", "<i4"),
        ("missing", "<i4"),
        ("prediction", "<i4"),
        ("rule_id", "<i4"),
        # The training rows that the node's condition selects, and those of its predicted class.
        ("row_count", "<i4"),
        ("right_count", "<i4"),
    ]
)
EDGE = np.dtype([("value", "<f8"), ("branch", "<i8")])


class Tree(NamedTuple):
    """`weights` is nodes by classes: the training weight that each node's answer rests on."""

    nodes: Array
    edges: Array
    weights: Floats

    @classmethod
    def of(cls, model: Model) -> "Tree":
        return cls(model.arrays["nodes"], model.arrays["edges"], model.arrays["weights"])

    def children(self, index: int) -> range:
        first = int(self.nodes["first_child"][index])
        return range(first, first + int(self.nodes["child_count"][index]))

    def depth_first(self, root: int = 0) -> Iterator[tuple[int, int | None, int]]:
        """Yield each node with its parent and depth, in the order that a tree is printed."""
        waiting: list[tuple[int, int | None, int]] = [(root, None, 0)]
        while waiting:
            index, _, depth = visit = waiting.pop()
            yield visit
            waiting += [(child, index, depth + 1) for child in reversed(self.children(index))]


class Grove(NamedTuple):
    """Several models' trees in one set of arrays, for scoring in one call."""

    tree: Tree
    roots: Array

    @classmethod
    def of(cls, models: list[Model]) -> "Grove":
        """Join the trees, refusing any index that would send a kernel out of bounds."""
        trees = [Tree.of(model) for model in models]
        for model, tree in zip(models, trees, strict=True):
            shape = (len(tree.nodes), len(model.classes))
            if (tree.nodes.dtype, tree.edges.dtype, tree.weights.shape) != (NODE, EDGE, shape):
                raise damaged()
        sizes = np.array([[len(t.nodes), len(t.edges), t.weights.shape[1]] for t in trees])
        ends = sizes.cumsum(axis=0)
        starts, owner = ends - sizes, np.repeat(np.arange(len(trees)), sizes[:, 0])
        nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), NODE)
        edges = np.frombuffer(bytearray().join(tree.edges.data for tree in trees), EDGE)
        weights = np.zeros((len(nodes), sizes[:, 2].max()))
        for tree, start in zip(trees, starts[:, 0], strict=True):
            weights[start : start + len(tree.nodes), : tree.weights.shape[1]] = tree.weights
        nodes["first_child"] += starts[owner, 0]
        nodes["first_edge"] += starts[owner, 1]
        widths = np.array([len(model.features) for model in models])
        is_sound = (nodes["prediction"] >= 0) & (nodes["prediction"] < sizes[owner, 2])
        is_sound &= (nodes["feature"] == LEAF) | (
            (nodes["feature"] >= 0)
            & (nodes["feature"] < widths[owner])
            & (nodes["first_child"] > np.arange(len(nodes)))
            & (nodes["child_count"] > np.maximum(nodes["other"], nodes["missing"]))
            & (nodes["child_count"] <= ends[owner, 0] - nodes["first_child"])
            & (nodes["first_edge"] >= 0)
            & (nodes["edge_count"] <= ends[owner, 1] - nodes["first_edge"])
        )
        if not (is_sound.all() and sizes[:, 0].all()):
            raise damaged()
        return cls(Tree(nodes, edges, weights), starts[:, 0].copy())
