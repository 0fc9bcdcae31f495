"""A tree as rules, as a list of nodes, and as each feature's importance."""

from collections.abc import Iterable, Iterator

import numpy as np

from duckgrove.udf.arrays import Floats
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.model import Model
from duckgrove.udf.trees.conditions import Test, branch_tests
from duckgrove.udf.trees.tree import LEAF, Tree


def tree_rules(model: Model, tree: Tree) -> Iterator[Record]:
    """Yield a rule for each leaf. Tests of one feature along its path are merged."""
    paths: dict[int | None, dict[str, Test]] = {None: {}}
    for index, parent, _, test in _visits(model, tree):
        path = paths[index] = dict(paths[parent])
        if test:
            name = test.feature.name
            path[name] = path[name] & test if name in path else test
        node = tree.nodes[index]
        if node["rule_id"] > 0:
            figures = node[["rule_id", "prediction", "row_count", "right_count"]].item()
            yield rule_record(model, path.values(), *figures)


def rule_record(
    model: Model, tests: Iterable[Test], rule_id: int, label: int, row_count: int, right: int
) -> Record:
    tests, total = list(tests), sum(model.baseline)
    return {
        "rule_id": rule_id,
        "condition": " and ".join(test.sql() for test in tests) or "true",
        "prediction": model.classes[label],
        "row_count": row_count,
        "support": row_count / total,
        "confidence": right / row_count if row_count else None,
        "lift": right / row_count / (model.baseline[label] / total) if row_count else None,
        "description": "; ".join(test.words() for test in tests) or "always",
        "terms": [term for test in tests for term in test.terms()],
        "trial": 1,
    }


def tree_nodes(model: Model, tree: Tree) -> Iterator[Record]:
    """Yield the nodes in printing order, each with the test that leads to it from its parent."""
    numbers: dict[int | None, int] = {}
    for index, parent, depth, test in _visits(model, tree):
        numbers[index] = len(numbers) + 1
        fields = ["feature", "prediction", "rule_id", "row_count", "right_count"]
        feature, label, rule_id, row_count, right = tree.nodes[index][fields].item()
        yield {
            "node_id": numbers[index],
            "parent_id": numbers.get(parent),
            "depth": depth,
            "condition": test.sql() if test else "true",
            "feature": None if feature == LEAF else model.features[feature].name,
            "is_leaf": feature == LEAF,
            "prediction": model.classes[label],
            "row_count": row_count,
            "confidence": right / row_count if row_count else None,
            "rule_id": rule_id if rule_id > 0 else None,
            "description": test.words() if test else "all rows",
            "trial": 1,
        }


def tree_importance(model: Model, tree: Tree) -> Floats:
    """Return the information that each feature's tests gain, summed over the training rows."""
    shares = tree.weights / np.maximum(tree.weights.sum(axis=1, keepdims=True), 1e-300)
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    bits = entropy * tree.nodes["row_count"]
    gains = np.zeros(len(model.features))
    for index in np.flatnonzero(tree.nodes["feature"] != LEAF).tolist():
        gains[tree.nodes["feature"][index]] += max(
            0, bits[index] - bits[tree.children(index)].sum()
        )
    return gains


def _visits(model: Model, tree: Tree) -> Iterator[tuple[int, int | None, int, Test | None]]:
    leads_to: dict[int, Test] = {}
    for index, parent, depth in tree.depth_first():
        if children := tree.children(index):
            leads_to.update(zip(children, branch_tests(tree, index, model.features), strict=True))
        yield index, parent, depth, leads_to.pop(index, None)
