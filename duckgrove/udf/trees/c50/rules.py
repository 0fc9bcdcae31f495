"""A rule set from a tree: every node's path is generalised, and the best of those rules kept."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.stopping import check
from duckgrove.udf.trees.c50.builder import Builder
from duckgrove.udf.trees.c50.draft import CATEGORY, NUMBER, Cases
from duckgrove.udf.trees.c50.rule_search import generalise, shorten_message
from duckgrove.udf.trees.c50.scoring import FULL_VOTE
from duckgrove.udf.trees.tree import EDGE, LEAF, MAX_DEPTH, NO_BRANCH, NODE, Grove, Tree
from duckgrove.udf.trees.walking import finder, vote


class Condition(NamedTuple):
    """The codes of a feature that pass: a range for a cut, and otherwise a list."""

    feature: int
    codes: range | tuple[int, ...]


class Rule(NamedTuple):
    label: int
    confidence: float
    correct: float
    bits: float
    conditions: tuple[Condition, ...]
    covered: Array


def rule_set(builder: Builder, tree: Tree, cases: Cases, inputs: Floats) -> list[Tree]:
    """Return the rules as chains, by class and falling confidence, and then the default."""
    # With a leaf's cases side by side, most words of a rule's bit sets are soon empty.
    places = np.argsort([index for index, _, _ in tree.depth_first()])
    ends = finder(Grove.single(tree))(inputs, np.zeros(len(inputs), np.int64))
    maker = _RuleMaker(builder, cases.take(np.argsort(places[ends], kind="stable")))
    rules = sorted(maker.candidates(tree), key=lambda rule: (rule.label, -rule.confidence))
    is_leaf = tree.nodes["feature"] == LEAF
    weights = tree.weights[is_leaf] * builder.problem.multipliers
    errors = (weights * maker.costs[tree.nodes["prediction"][is_leaf]]).sum()
    chosen = maker.choose(rules, errors)
    return [*map(maker.chain, chosen), maker.default(chosen)]


def classify_by_rules(chains: list[Tree], inputs: Floats) -> tuple[Ints, Floats]:
    """Return each row's class, and the confidence of the best rule for it."""
    tree, roots = Tree.joined(chains)
    which = np.zeros(len(inputs), np.int64)
    votes, surest, _ = vote(*tree, roots, np.array([0, len(roots)]), which, inputs)
    choice = votes.argmax(axis=1)
    return choice, surest[np.arange(len(choice)), choice] / FULL_VOTE


class _RuleMaker:
    def __init__(self, builder: Builder, cases: Cases) -> None:
        self.problem, self.cases, self.features = builder.problem, cases, builder.examples.features
        count = len(builder.examples.classes)
        self.class_weights = np.bincount(cases.labels, cases.weights, count)
        self.priors = self.class_weights / self.class_weights.sum()
        self.costs = 1 - np.eye(count)
        # Two classes' costs are already in the weights.
        if builder.costs is not None and count > 2:
            usual = self.priors @ builder.costs.sum(axis=0) / (count - 1)
            self.costs = builder.costs / ((1 + usual) / 2)
        self._value_bits: dict[int, float] = {}

    def candidates(self, tree: Tree) -> Iterator[Rule]:
        words = -(-len(self.cases.labels) // 64)
        passing, bits = np.zeros((MAX_DEPTH, words), np.uint64), np.zeros(MAX_DEPTH)
        path: list[Condition] = []
        seen = set()
        for index, parent, depth in tree.depth_first():
            check(self.problem.stop)
            if parent is None:
                continue
            condition = self._condition(tree, parent, index)
            path[depth - 1 :], bits[depth - 1] = [condition], self._bits(condition)
            packed = np.packbits(self._passes(condition), bitorder="little")
            passing[depth - 1].view(np.uint8)[: len(packed)] = packed
            if tree.weights[index].sum() < 1 - 1e-6:
                continue
            label = int(tree.nodes["prediction"][index])
            is_kept, covered, confidence, correct, cost = generalise(
                passing[:depth],
                bits,
                self.cases.labels,
                self.cases.weights,
                self.costs[label],
                label,
                self.class_weights,
            )
            conditions = tuple(path[place] for place in np.flatnonzero(is_kept).tolist())
            key = (label, frozenset(conditions))
            if confidence >= 0.95 * self.priors[label] and key not in seen:
                seen.add(key)
                yield Rule(
                    label,
                    confidence,
                    correct,
                    cost + math.log2(len(conditions)),
                    conditions,
                    covered,
                )

    def choose(self, rules: list[Rule], tree_errors: float) -> list[Rule]:
        """Cover each class greedily, then add and drop rules to shorten the whole description."""
        if not rules:
            return []
        count, class_count = len(self.cases.labels), len(self.priors)
        starts = np.cumsum([0, *(len(rule.covered) for rule in rules)])
        members = np.concatenate([rule.covered for rule in rules])
        by_case = sparse.csr_array(
            (np.ones(len(members), np.bool_), members, starts), (len(rules), count)
        ).tocsc()
        error_rate = (tree_errors + class_count - 1) / (count + class_count)
        is_chosen = self._cover_classes(rules)
        shorten_message(
            is_chosen,
            np.array([rule.label for rule in rules]),
            np.array([_vote(rule.confidence) for rule in rules]),
            np.array([rule.bits for rule in rules]),
            (starts, members),
            (by_case.indptr.astype(np.int64), by_case.indices.astype(np.int32, copy=False)),
            self.cases.labels,
            self.cases.weights,
            self.costs,
            0.45 if error_rate > 0.5 else error_rate,
            self.problem.stop,
        )
        return [rules[place] for place in np.flatnonzero(is_chosen)]

    def chain(self, rule: Rule) -> Tree:
        nodes = np.zeros(len(rule.conditions) + 1, NODE)
        edges: list[tuple[float, int]] = []
        for index, (feature, codes) in enumerate(rule.conditions):
            values, is_cut = self._levels(feature), self.features[feature].kind != "category"
            if is_cut:
                own = (
                    [(values[codes[0] - 1], NO_BRANCH), (np.inf, 0)]
                    if codes[0] > 1
                    else [(values[codes[-1]], 0)]
                )
            else:
                # Only the values that the rule has met are worth reading.
                own = [
                    (value, 0)
                    for value in values[np.unique(self.cases.codes[feature, rule.covered])]
                ]
            node = nodes[index]
            node["feature"], node["is_cut"] = feature, is_cut
            node["first_child"], node["child_count"] = index + 1, 1
            node["first_edge"], node["edge_count"] = len(edges), len(own)
            node["other"] = node["missing"] = NO_BRANCH
            edges += own
        return self._ending_in(nodes, edges, rule.label, rule.confidence)

    def default(self, rules: list[Rule]) -> Tree:
        weights = self.cases.weights.copy()
        for rule in rules:
            weights[rule.covered] = 0
        left = np.bincount(self.cases.labels, weights, len(self.priors))
        label = int(((left + 1) / (left.sum() + 2) + self.priors).argmax())
        confidence = (left[label] + self.priors[label]) / (left.sum() + 1)
        return self._ending_in(np.zeros(1, NODE), [], label, confidence)

    def _ending_in(
        self, nodes: Array, edges: list[tuple[float, int]], label: int, confidence: float
    ) -> Tree:
        weights = np.zeros((len(nodes), len(self.priors)))
        nodes["prediction"], nodes["feature"][-1] = label, LEAF
        weights[-1, label] = _vote(confidence)
        return Tree(nodes, np.array(edges, EDGE), weights)

    def _cover_classes(self, rules: list[Rule]) -> Array:
        is_chosen, least = np.zeros(len(rules), np.bool_), self.problem.min_cases
        label = -1
        for place, rule in enumerate(rules):
            if rule.label != label:
                label, weights = rule.label, self.cases.weights.copy()
                lead = self.class_weights[label]
            if rule.correct < least or lead <= 0:
                continue
            fresh = weights[rule.covered]
            right = fresh[self.cases.labels[rule.covered] == label].sum()
            if 2 * right - fresh.sum() > least:
                # Both a positive covered and a false positive cut the lead of those left over them.
                is_chosen[place], weights[rule.covered], lead = True, 0, lead - fresh.sum()
        return is_chosen

    def _levels(self, feature: int) -> Floats:
        return self.problem.levels[slice(*self.problem.first_level[feature : feature + 2])]

    def _condition(self, tree: Tree, parent: int, child: int) -> Condition:
        node = tree.nodes[parent]
        feature, branch = int(node["feature"]), child - node["first_child"]
        levels = self._levels(feature)
        edges = tree.edges[node["first_edge"] : node["first_edge"] + node["edge_count"]]
        codes = levels.searchsorted(edges["value"])
        if self.problem.kinds[feature] != CATEGORY:
            return Condition(
                feature, range(codes[0] + 1, len(levels)) if branch else range(1, codes[0] + 1)
            )
        if node["other"] == branch:
            codes = np.setdiff1d(np.arange(1, len(levels)), codes[edges["branch"] != branch])
        else:
            codes = codes[edges["branch"] == branch]
        return Condition(feature, tuple(codes.tolist()))

    def _passes(self, condition: Condition) -> Array:
        column, codes = self.cases.codes[condition.feature], condition.codes
        if isinstance(codes, range):
            return column - np.uint32(codes.start) < len(codes)
        is_listed = np.zeros(len(self._levels(condition.feature)), np.bool_)
        is_listed[list(codes)] = True
        return is_listed.take(column)

    def _bits(self, condition: Condition) -> float:
        """Return what it takes to write a condition down."""
        feature, size = condition.feature, len(condition.codes)
        values, naming = len(self._levels(feature)) - 1, math.log2(len(self.features))
        if self.problem.kinds[feature] == NUMBER:
            return naming + (1 + math.log2(values - 1) / 2 if values > 2 else 0)
        if self.features[feature].kind == "ordered":
            return naming + 1 + math.log2(values) / 2
        if size > 1:
            return naming + (
                math.lgamma(values + 1) - math.lgamma(size + 1) - math.lgamma(values - size + 1)
            ) / math.log(2)
        if feature not in self._value_bits:
            counts = np.bincount(self.cases.codes[feature])[1:]
            shares = counts[counts > 0] / counts.sum()
            self._value_bits[feature] = -shares @ np.log2(shares)
        return naming + self._value_bits[feature]


def _vote(confidence: float) -> int:
    return max(1, round(confidence * FULL_VOTE))
