"""What every tree classifier shares: scoring, and the ways to read a tree."""

from collections.abc import Iterable, Sequence

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import Algorithm, Record, Scorer, Scores
from duckgrove.udf.models.model import Model
from duckgrove.udf.trees import reading
from duckgrove.udf.trees.outline import Outline
from duckgrove.udf.trees.sql import tree_sql
from duckgrove.udf.trees.tree import Grove, Tree
from duckgrove.udf.trees.walking import walker


class TreeClassifier(Algorithm):
    has_rules = True

    def scorer(self, models: Sequence[Model]) -> Scorer:
        grove = Grove.of(models)
        nodes, walk = grove.tree.nodes, walker(grove, grove.tree.shares())
        choices, rules = nodes["prediction"].astype(np.int64), nodes["rule_id"].astype(np.int64)

        def score(inputs: Floats, which: Ints) -> Scores:
            shares, ends = walk(inputs, which)
            return Scores(shares, choices[ends[:, 0]], rules[ends[:, 0]])

        return score

    def importance(self, model: Model) -> Floats:
        return reading.tree_importance(model, Tree.of(model).nodes["row_count"])

    def rules(self, model: Model) -> Iterable[Record]:
        return reading.tree_rules(model)

    def tree_nodes(self, model: Model) -> Iterable[Record]:
        return reading.tree_nodes(model)

    def sql(self, model: Model) -> str:
        return tree_sql(Outline(model))
