"""Trees and rule sets as rules, as a list of nodes, and as each feature's importance."""

from collections.abc import Iterator

import numpy as np

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.model import Model
from duckgrove.udf.trees.conditions import Test, branch_tests
from duckgrove.udf.trees.tree import LEAF, Tree, roots_of


def tree_rules(model: Model, tree: Tree) -> Iterator[Record]:
    """Yield a rule for each leaf."""
    total = sum(model.baseline)
    for trial, root in _trials(model, tree):
        for index, tests in rule_tests(model, tree, root):
            figures = _figures(model, tree, index, tests, trial)
            confidence, prior = (
                figures["confidence"],
                model.baseline[tree.nodes["prediction"][index]] / total,
            )
            yield figures | {
                "support": figures["row_count"] / total,
                "lift": None if confidence is None else confidence / prior,
                "terms": [term for test in tests for term in test.terms()],
            }


def rule_tests(model: Model, tree: Tree, root: int) -> Iterator[tuple[int, list[Test]]]:
    """Yield each node that ends a rule, with the tests on its path, merged by feature."""
    paths: dict[int | None, dict[str, Test]] = {None: {}}
    for index, parent, _, test in _visits(model, tree, root):
        path = paths[index] = dict(paths[parent])
        if test:
            name = test.feature.name
            path[name] = path[name] & test if name in path else test
        if tree.nodes["rule_id"][index] > 0:
            yield index, list(path.values())


def tree_nodes(model: Model, tree: Tree) -> Iterator[Record]:
    """Yield the nodes in printing order, each with the test that leads to it from its parent."""
    numbers: dict[int | None, int] = {}
    for trial, root in _trials(model, tree):
        for index, parent, depth, test in _visits(model, tree, root):
            numbers[index], feature = len(numbers) + 1, tree.nodes["feature"][index]
            yield (
                _figures(model, tree, index, [test] if test else [], trial)
                | {
                    "node_id": numbers[index],
                    "parent_id": numbers.get(parent),
                    "depth": depth,
                    "feature": None if feature == LEAF else model.features[feature].name,
                    "is_leaf": bool(feature == LEAF),
                }
                | ({} if test else {"description": "all rows"})
            )


def rule_set_nodes(model: Model, tree: Tree) -> Iterator[Record]:
    """Yield each rule set as a root that holds its default class, with a leaf for each rule."""
    count, rules = 0, []
    for trial, root in _trials(model, tree):
        rules += [_figures(model, tree, *rule, trial) for rule in rule_tests(model, tree, root)]
        if tree.nodes["feature"][root] == LEAF:
            default = _figures(model, tree, root, [], trial) | {"description": "all rows"}
            top = count = count + 1
            yield default | {
                "node_id": top,
                "parent_id": None,
                "depth": 0,
                "feature": None,
                "is_leaf": not rules,
            }
            for count, rule in enumerate(rules, top + 1):
                yield rule | {
                    "node_id": count,
                    "parent_id": top,
                    "depth": 1,
                    "feature": None,
                    "is_leaf": True,
                }
            rules = []


def tree_importance(model: Model, tree: Tree, sizes: Array) -> Floats:
    """Return the information that each feature's tests gain, summed over the nodes' `sizes`."""
    shares = tree.shares()
    bits = sizes * -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    gains = np.zeros(len(model.features))
    for index in np.flatnonzero(tree.nodes["feature"] != LEAF).tolist():
        gains[tree.nodes["feature"][index]] += max(
            0, bits[index] - bits[tree.children(index)].sum()
        )
    return gains


def rule_set_importance(model: Model, tree: Tree) -> Floats:
    """Share the rows that each rule gets right among the features that it tests."""
    credit = dict.fromkeys((feature.name for feature in model.features), 0.0)
    for root in roots_of(model).tolist():
        for index, tests in rule_tests(model, tree, root):
            for test in tests:
                credit[test.feature.name] += tree.nodes["right_count"][index] / len(tests)
    return np.array(list(credit.values()))


def _trials(model: Model, tree: Tree) -> Iterator[tuple[int, int]]:
    """Yield each root with its trial: a tree is one, and a rule set runs to its bare leaf."""
    trial = 1
    for root in roots_of(model).tolist():
        yield trial, root
        trial += not model.options.get("rules") or bool(tree.nodes["feature"][root] == LEAF)


def _figures(model: Model, tree: Tree, index: int, tests: list[Test], trial: int) -> Record:
    fields = ["prediction", "rule_id", "row_count", "right_count"]
    label, rule_id, row_count, right = tree.nodes[index][fields].item()
    return {
        "rule_id": rule_id if rule_id > 0 else None,
        "condition": " and ".join(test.sql() for test in tests) or "true",
        "prediction": model.classes[label],
        "row_count": row_count,
        "confidence": right / row_count if row_count else None,
        "description": "; ".join(test.words() for test in tests) or "always",
        "trial": trial,
    }


def _visits(
    model: Model, tree: Tree, root: int
) -> Iterator[tuple[int, int | None, int, Test | None]]:
    leads_to: dict[int, Test] = {}
    for index, parent, depth in tree.depth_first([root]):
        if children := tree.children(index):
            leads_to.update(zip(children, branch_tests(tree, index, model.features), strict=True))
        yield index, parent, depth, leads_to.pop(index, None)
