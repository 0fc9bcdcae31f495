"""Trees and rule sets as rules, as a list of nodes, and as each feature's importance."""

from collections.abc import Iterator

import numpy as np

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.model import Model
from duckgrove.udf.trees.conditions import Test
from duckgrove.udf.trees.outline import Outline
from duckgrove.udf.trees.tree import LEAF, Tree, roots_of


def tree_rules(model: Model) -> Iterator[Record]:
    """Yield a rule for each leaf."""
    outline, total = Outline(model), sum(model.baseline)
    for trial, root in _trials(outline):
        for index, tests in outline.rules(root):
            rule = _figures(outline, index, tests, trial)
            prior = model.baseline[outline.nodes[index].prediction] / total
            rule["support"] = rule["row_count"] / total
            rule["lift"] = None if rule["confidence"] is None else rule["confidence"] / prior
            rule["terms"] = sum([test.terms for test in tests], ())
            yield rule


def tree_nodes(model: Model) -> Iterator[Record]:
    """Yield the nodes in printing order, each with the test that leads to it from its parent."""
    outline, count = Outline(model), 0
    for trial, root in _trials(outline):
        waiting: list[tuple[int, list[Test], int | None, int]] = [(root, [], None, 0)]
        while waiting:
            index, tests, parent, depth = waiting.pop()
            count, feature = count + 1, outline.nodes[index].feature
            yield _figures(outline, index, tests, trial, "all rows") | {
                "node_id": count,
                "parent_id": parent,
                "depth": depth,
                "feature": None if feature == LEAF else model.features[feature].name,
                "is_leaf": feature == LEAF,
            }
            for child, test in reversed(outline.branches(index)):
                waiting.append((child, [test], count, depth + 1))


def rule_set_nodes(model: Model) -> Iterator[Record]:
    """Yield each rule set as a root that holds its default class, with a leaf for each rule."""
    outline, count, rules = Outline(model), 0, []
    for trial, root in _trials(outline):
        rules += [_figures(outline, *rule, trial) for rule in outline.rules(root)]
        if outline.nodes[root].feature == LEAF:
            default = _figures(outline, root, [], trial, "all rows")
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


def tree_importance(model: Model, sizes: Array) -> Floats:
    """Return the information that each feature's tests gain, summed over the nodes' `sizes`."""
    tree = Tree.of(model)
    shares = tree.shares()
    bits = (sizes * -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)).tolist()
    gains = [0.0] * len(model.features)
    columns = (tree.nodes[name].tolist() for name in ("feature", "first_child", "child_count"))
    for own, feature, first, count in zip(bits, *columns, strict=True):
        if feature != LEAF:
            gains[feature] += max(0, own - sum(bits[first : first + count]))
    return np.array(gains)


def rule_set_importance(model: Model) -> Floats:
    """Share the rows that each rule gets right among the features that it tests."""
    outline, credit = Outline(model), {feature.name: 0.0 for feature in model.features}
    for root in roots_of(model).tolist():
        for index, tests in outline.rules(root):
            for test in tests:
                credit[test.feature.name] += outline.nodes[index].right_count / len(tests)
    return np.array(list(credit.values()))


def _trials(outline: Outline) -> Iterator[tuple[int, int]]:
    """Yield each root with its trial: a tree is one, and a rule set runs to its bare leaf."""
    trial = 1
    for root in roots_of(outline.model).tolist():
        yield trial, root
        trial += not outline.model.options.get("rules") or outline.nodes[root].feature == LEAF


def _figures(
    outline: Outline, index: int, tests: list[Test], trial: int, untested: str = "always"
) -> Record:
    node = outline.nodes[index]
    return {
        "rule_id": node.rule_id if node.rule_id > 0 else None,
        "condition": " and ".join([test.sql for test in tests]) or "true",
        "prediction": outline.model.classes[node.prediction],
        "row_count": node.row_count,
        "confidence": node.right_count / node.row_count if node.row_count else None,
        "description": "; ".join([test.words for test in tests]) or untested,
        "trial": trial,
    }
