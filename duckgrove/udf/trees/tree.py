"""The format of a classification tree: flat arrays, with parents before their children."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.models.model import Model, damaged

LEAF = -1
NO_BRANCH = -1
MAX_DEPTH = 200

# A node's children are adjacent, and a branch is a child's place among them. Its edges are sorted
# by value. For a cut, a value takes the first edge that is not below it; for a category, the equal
# one. `other` is the branch for a value with no edge, and `missing` for NULL. With NO_BRANCH there,
# such a value ends at the node, and a NULL goes down every branch.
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

    @classmethod
    def joined(cls, trees: Sequence["Tree"]) -> tuple["Tree", Ints]:
        """Return the trees in one set of arrays, and where each one's nodes start."""
        if len(trees) == 1:
            nodes, edges, weights = trees[0]
            return cls(nodes.copy(), edges.copy(), weights), np.zeros(1, np.int64)
        sizes = np.array([[len(t.nodes), len(t.edges), t.weights.shape[1]] for t in trees])
        starts = sizes.cumsum(axis=0) - sizes
        nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), NODE)
        edges = np.frombuffer(bytearray().join(tree.edges.data for tree in trees), EDGE)
        weights = np.zeros((len(nodes), sizes[:, 2].max()))
        for tree, start in zip(trees, starts[:, 0], strict=True):
            weights[start : start + len(tree.nodes), : tree.weights.shape[1]] = tree.weights
        nodes["first_child"] += starts[:, 0].repeat(sizes[:, 0])
        nodes["first_edge"] += starts[:, 1].repeat(sizes[:, 0])
        return cls(nodes, edges, weights), starts[:, 0].copy()

    def shares(self) -> Floats:
        return class_shares(self.weights)

    def parts(self) -> Floats:
        """Return each node's share of its own and its siblings' weight."""
        sizes, counts = self.weights.sum(axis=1), self.nodes["child_count"]
        parents = np.arange(len(sizes)).repeat(counts)
        children = (
            np.arange(len(parents))
            + (self.nodes["first_child"] - counts.cumsum() + counts)[parents]
        )
        parts = np.ones(len(sizes))
        parts[children] = sizes[children] / np.bincount(parents, sizes[children])[parents]
        return parts

    def depth_first(self, roots: Sequence[int] = (0,)) -> Iterator[tuple[int, int | None, int]]:
        """Yield each node with its parent and depth, in the order that trees are printed."""
        first, count = self.nodes["first_child"].item, self.nodes["child_count"].item
        waiting: list[tuple[int, int | None, int]] = [(root, None, 0) for root in roots[::-1]]
        while waiting:
            index, _, depth = visit = waiting.pop()
            yield visit
            for branch in range(count(index) - 1, -1, -1):
                waiting.append((first(index) + branch, index, depth + 1))


def class_shares(weights: Floats) -> Floats:
    """Return each node's weights as shares of their sum. An empty node's are all zero."""
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


def roots_of(model: Model) -> Ints:
    """Return where a model's trees or rules start."""
    return model.arrays.get("roots", np.zeros(1, np.int64))


class Grove(NamedTuple):
    """Several models' trees in one set of arrays, for scoring in one call."""

    tree: Tree
    roots: Ints
    # Where each model's roots begin, and the last one's end.
    bounds: Ints

    @classmethod
    def single(cls, tree: Tree) -> "Grove":
        return cls(tree, np.zeros(1, np.int64), np.arange(2))

    @classmethod
    def of(cls, models: Sequence[Model]) -> "Grove":
        """Join the trees, refusing any index that would send a kernel out of bounds."""
        trees, roots = [Tree.of(model) for model in models], [roots_of(model) for model in models]
        for model, tree in zip(models, trees, strict=True):
            shape = (len(tree.nodes), len(model.classes))
            if (tree.nodes.dtype, tree.edges.dtype, tree.weights.shape) != (NODE, EDGE, shape):
                raise damaged()
        whole, starts = Tree.joined(trees)
        sizes = np.array(
            [
                [
                    len(tree.nodes),
                    len(tree.edges),
                    len(model.classes),
                    len(model.features),
                    len(own),
                ]
                for model, tree, own in zip(models, trees, roots, strict=True)
            ]
        )
        nodes, ends = whole.nodes, sizes.cumsum(axis=0)
        owner = np.arange(len(trees)).repeat(sizes[:, 0])
        is_sound = (nodes["prediction"] >= 0) & (nodes["prediction"] < sizes[owner, 2])
        is_sound &= np.where(
            nodes["feature"] == LEAF,
            nodes["child_count"] == 0,
            (nodes["feature"] >= 0)
            & (nodes["feature"] < sizes[owner, 3])
            & (nodes["first_child"] > np.arange(len(nodes)))
            & (nodes["child_count"] > np.maximum(0, np.maximum(nodes["other"], nodes["missing"])))
            & (nodes["child_count"] <= ends[owner, 0] - nodes["first_child"])
            & (nodes["first_edge"] >= 0)
            & (nodes["edge_count"] <= ends[owner, 1] - nodes["first_edge"]),
        )
        every_root = np.concatenate(roots).astype(np.int64)
        is_rooted = (every_root >= 0) & (every_root < sizes[:, 0].repeat(sizes[:, 4]))
        if not (is_sound.all() and is_rooted.all() and sizes[:, 4].all()):
            raise damaged()
        return cls(whole, every_root + starts.repeat(sizes[:, 4]), np.append(0, ends[:, 4]))
