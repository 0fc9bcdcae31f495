"""A model's trees as plain Python values, with the test on each branch."""

import math
from collections import namedtuple
from collections.abc import Iterator
from functools import cache
from typing import Any

from duckgrove.udf.models.model import Feature, Model
from duckgrove.udf.trees.conditions import Test, span_test
from duckgrove.udf.trees.tree import NO_BRANCH, NODE, Tree

Node = namedtuple("Node", NODE.names)  # type: ignore[arg-type, misc]


class Outline:
    """Nodes that test alike share their `Test`s, so that each is worded once."""

    def __init__(self, model: Model) -> None:
        self.model, self.tree = model, Tree.of(model)
        self.nodes: list[Any] = list(map(Node._make, self.tree.nodes.tolist()))
        self._edges = tuple(self.tree.edges.tolist())
        self._tests = cache(lambda place, *split: _branch_tests(model.features[place], *split))
        self._merged = cache(Test.__and__)

    def branches(self, index: int) -> list[tuple[int, Test]]:
        """Return each child of a node, with the test that leads to it."""
        node = self.nodes[index]
        if not node.child_count:
            return []
        edges = self._edges[node.first_edge : node.first_edge + node.edge_count]
        tests = self._tests(
            node.feature, edges, node.is_cut, node.child_count, node.other, node.missing
        )
        return list(enumerate(tests, node.first_child))

    def rules(self, root: int) -> Iterator[tuple[int, list[Test]]]:
        """Yield each node that ends a rule, with the tests on its path, merged by feature."""
        waiting: list[tuple[int, dict[int, Test]]] = [(root, {})]
        while waiting:
            index, path = waiting.pop()
            node = self.nodes[index]
            if node.rule_id > 0:
                yield index, list(path.values())
            earlier = path.get(node.feature)
            for child, test in reversed(self.branches(index)):
                merged = self._merged(earlier, test) if earlier else test
                waiting.append((child, path | {node.feature: merged}))


def _branch_tests(
    feature: Feature,
    edges: tuple[tuple[float, int], ...],
    is_cut: bool,
    count: int,
    other: int,
    missing: int,
) -> list[Test]:
    taken: list[list[Any]] = [[] for _ in range(count)]
    low = -math.inf
    for value, branch in edges:
        if branch == NO_BRANCH:
            pass
        elif not is_cut:
            taken[branch].append(int(value))
        elif taken[branch] and taken[branch][-1][1] == low:
            taken[branch][-1] = (taken[branch][-1][0], value)
        else:
            taken[branch].append((low, value))
        low = value
    tests = [span_test(feature, p) if is_cut else Test(feature, codes=frozenset(p)) for p in taken]
    if other >= 0 and feature.kind != "number":
        elsewhere = (test.codes for branch, test in enumerate(tests) if branch != other)
        tests[other] = Test(feature, codes=frozenset().union(*elsewhere), is_negated=True)
    if missing >= 0:
        tests[missing].takes_null = True
    return tests
