"""What every tree classifier shares: scoring, and the ways to read a tree."""

from collections.abc import Iterable, Sequence

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import Algorithm, Record, Scorer, Scores
from duckgrove.udf.models.model import Model
from duckgrove.udf.trees import reading
from duckgrove.udf.trees.sql import tree_sql
from duckgrove.udf.trees.tree import Grove, Tree
from duckgrove.udf.trees.walking import score_trees


class TreeClassifier(Algorithm):
    has_rules = True

    def scorer(self, models: Sequence[Model]) -> Scorer:
        tree, roots = Grove.of(list(models))

        def score(inputs: Floats, which: Ints) -> Scores:
            return Scores(*score_trees(*tree, roots[which], inputs))

        return score

    def importance(self, model: Model) -> Floats:
        return reading.tree_importance(model, Tree.of(model))

    def rules(self, model: Model) -> Iterable[Record]:
        return reading.tree_rules(model, Tree.of(model))

    def tree_nodes(self, model: Model) -> Iterable[Record]:
        return reading.tree_nodes(model, Tree.of(model))

    def sql(self, model: Model) -> str:
        return tree_sql(model, Tree.of(model))
