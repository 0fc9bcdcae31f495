"""C5.0 as an algorithm: from examples to stored arrays, and the ways to use them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.models.algorithm import Examples, Record, Scorer
from duckgrove.udf.models.model import Model
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.trees import reading
from duckgrove.udf.trees.c50.boosting import boost
from duckgrove.udf.trees.c50.builder import Builder
from duckgrove.udf.trees.c50.growing import SMALL
from duckgrove.udf.trees.c50.options import C50Options
from duckgrove.udf.trees.c50.scoring import WHOLE_VOTES, rule_set_scorer, tree_scorer
from duckgrove.udf.trees.c50.sql import rule_sets_sql, trees_sql
from duckgrove.udf.trees.c50.winnowing import winnow
from duckgrove.udf.trees.classifier import TreeClassifier
from duckgrove.udf.trees.tree import LEAF, Tree
from duckgrove.udf.trees.walking import count_rows


class C50(TreeClassifier):
    options = C50Options

    def fit(self, examples: Examples, options: C50Options) -> dict[str, Array]:
        weighted = _with_weight(examples, options)
        is_whole = not (
            options.trials > 1
            or options.costs
            or options.weights
            or np.isnan(examples.inputs).any()
        )
        # Winnowing deals the rows out, and only sums of whole weights are exact in any order.
        if options.winnow or not is_whole:
            weighted = weighted.in_canonical_order()
        builder = Builder.of(weighted, options)
        if options.winnow:
            builder = builder.changed(usable=winnow(builder))
        tree, roots = Tree.joined([tree for member in boost(builder) for tree in member])
        _number_rules(tree, roots, options.rules)
        if is_whole and not options.rules:
            tree.nodes["row_count"] = tree.weights.sum(axis=1)
            tree.nodes["right_count"] = tree.weights[
                np.arange(len(tree.nodes)), tree.nodes["prediction"]
            ]
        else:
            _count_rows(tree, roots, examples)
        arrays = {**tree._asdict(), "roots": roots}
        if len(roots) > 1 and not options.rules:
            arrays[WHOLE_VOTES] = np.ones(1, np.bool_)
        return arrays if builder.costs is None else arrays | {"costs": builder.costs}

    def scorer(self, models: Sequence[Model]) -> Scorer:
        is_rules = np.array([bool(model.options["rules"]) for model in models])
        if is_rules.any() != is_rules.all():
            raise GroveError("These models mix C5.0 trees and rule sets. Score each kind alone.")
        return rule_set_scorer(models) if is_rules.all() else tree_scorer(models)

    def importance(self, model: Model) -> Floats:
        if model.options["rules"]:
            return reading.rule_set_importance(model)
        return reading.tree_importance(model, Tree.of(model).weights.sum(axis=1))

    def tree_nodes(self, model: Model) -> Iterable[Record]:
        read = reading.rule_set_nodes if model.options["rules"] else reading.tree_nodes
        return read(model)

    def sql(self, model: Model) -> str:
        return rule_sets_sql(model) if model.options["rules"] else trees_sql(model)


ALGORITHM = C50()


def _with_weight(examples: Examples, options: C50Options) -> Examples:
    """Leave out the rows of weight zero."""
    weights = examples.side.get("weights")
    if weights is None:
        return examples
    if not (weights >= 0).all():
        found = "NULL or infinite" if np.isnan(weights).any() else f"{weights.min():g}"
        raise GroveError(
            f"Weights must be zero or more, and one in '{options.weights}' is {found}."
        )
    if not weights.any():
        raise GroveError(
            f"Every weight in '{options.weights}' is zero, in the table or in a group."
        )
    kept = weights > 0
    return replace(
        examples,
        inputs=examples.inputs[kept],
        target=examples.target[kept],
        side={"weights": weights[kept] / weights.max()},
    )


def _number_rules(tree: Tree, roots: Ints, is_rule_set: bool) -> None:
    """Number the leaves in printing order. A rule set's default is no rule."""
    is_leaf = tree.nodes["feature"] == LEAF
    numbered = roots[~is_leaf[roots]] if is_rule_set else roots
    visited = np.array([index for index, _, _ in tree.depth_first(numbered.tolist())], np.int64)
    leaves = visited[is_leaf[visited]]
    tree.nodes["rule_id"][leaves] = np.arange(1, len(leaves) + 1)


def _count_rows(tree: Tree, roots: Ints, examples: Examples) -> None:
    size = max(SMALL, -(-len(examples.target) // examples.threads))
    counts = side_by_side(
        lambda rows: count_rows(
            tree.nodes,
            tree.edges,
            roots,
            examples.inputs[rows],
            examples.target[rows],
            examples.stop,
        ),
        [slice(start, start + size) for start in range(0, len(examples.target), size)],
        examples.threads,
    )
    tree.nodes["row_count"], tree.nodes["right_count"] = np.sum(counts, axis=0).T
