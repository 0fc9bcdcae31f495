"""One C5.0 tree or rule set from some weighted cases, and how it classifies them."""

from dataclasses import dataclass, replace

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.trees.c50.draft import Cases, Problem
from duckgrove.udf.trees.c50.finishing import finish, prune_globally
from duckgrove.udf.trees.c50.growing import grow
from duckgrove.udf.trees.c50.merits import choices, tie_breaks, tree_merits
from duckgrove.udf.trees.c50.options import C50Options
from duckgrove.udf.trees.c50.problem import pose
from duckgrove.udf.trees.tree import Grove, Tree
from duckgrove.udf.trees.walking import walker


@dataclass(frozen=True)
class Builder:
    examples: Examples
    options: C50Options
    # By predicted class, then actual class; None if every error costs 1.
    costs: Floats | None
    problem: Problem
    cases: Cases

    @classmethod
    def of(cls, examples: Examples, options: C50Options) -> "Builder":
        costs = options.cost_matrix(examples.classes)
        return cls(examples, options, costs, *pose(examples, options, costs))

    def changed(self, **settings: object) -> "Builder":
        return replace(self, problem=self.problem._replace(**settings))  # type: ignore[arg-type]

    def tree(self, cases: Cases, regrows: bool, is_global: bool) -> Tree:
        draft = grow(self.problem, cases, regrows, self.examples.threads)
        if is_global and self.costs is None:
            draft = prune_globally(draft)
        weights = np.divide(draft.weights, self.problem.multipliers, out=draft.weights)
        predictions = choices(weights, self.costs)
        is_category = np.array([f.kind == "category" for f in self.examples.features], np.bool_)
        return finish(draft, self.problem, is_category, predictions)

    def classify(self, tree: Tree, inputs: Floats) -> tuple[Ints, Floats]:
        """Return each row's class, and that class's share of the leaves reached."""
        walk = walker(Grove.single(tree), tree.shares())
        shares, _ = walk(inputs, np.zeros(len(inputs), np.int64))
        choice = (tree_merits(shares, self.costs) + tie_breaks(tree.weights[0])).argmax(axis=1)
        return choice, shares[np.arange(len(choice)), choice]
