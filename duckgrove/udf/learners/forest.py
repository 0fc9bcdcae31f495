"""scikit-learn's random forest, grown a tree at a time so that it can stop and share cores."""

import math
import threading
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Flags, Floats
from duckgrove.udf.learners.ensemble import Ensemble, Tree, tree_arrays
from duckgrove.udf.learners.learner import RegressionOptions, SeededOptions
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.parallel import spread
from duckgrove.udf.stopping import check

MOST_TREES = 5_000
_local = threading.local()


class TreeOptions(SeededOptions):
    """How each tree of a forest grows."""

    min_samples_leaf: int = Field(1, ge=1, lt=2**31, description="The fewest rows in a leaf.")
    max_depth: int | None = Field(None, ge=1, le=10_000, description="The most tests on a path.")
    max_leaves: int = Field(10_000, ge=2, le=10**7, description="The most leaves in a tree.")
    max_samples: int = Field(200_000, ge=1, description="The most rows drawn for a tree.")


class ForestOptions(TreeOptions):
    """Either size may name a column instead, so that each group takes its own search's winner."""

    n_estimators: Annotated[int, Field(ge=1, le=MOST_TREES)] | str = Field(
        100, description="The number of trees."
    )
    max_features: Annotated[int, Field(ge=1)] | str | None = Field(
        None, description="How many encoded columns each test chooses among."
    )

    def side_columns(self) -> dict[str, str]:
        sizes = {"n_estimators": self.n_estimators, "max_features": self.max_features}
        return {option: name for option, name in sizes.items() if isinstance(name, str)}


class ForestRegressionOptions(ForestOptions, RegressionOptions):
    pass


class Grower:
    """Grows any tree of the forest that scikit-learn would grow from the same rows and seed."""

    def __init__(
        self, matrix: Array, target: Array, is_classes: bool, options: TreeOptions, stop: Flags
    ) -> None:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        # A tree reads a column at a time.
        self._matrix = np.asfortranarray(matrix, np.float32)
        self._has_nan = bool(np.isnan(self._matrix).any())
        self._target, self._stop = target, stop
        self._kind = DecisionTreeClassifier if is_classes else DecisionTreeRegressor
        self._draws = min(len(target), options.max_samples)
        self._seeds = np.random.RandomState(options.seed).randint(2**31 - 1, size=MOST_TREES)
        self._settings = {
            "min_samples_leaf": options.min_samples_leaf,
            "max_depth": options.max_depth,
            # Any limit makes the library grow best first, which is slower.
            "max_leaf_nodes": options.max_leaves if self._draws > options.max_leaves else None,
        }

    def grow(self, index: int, max_features: int) -> Any:
        """Return the library's tree at this place in the forest."""
        from sklearn import config_context

        check(self._stop)
        count = len(self._target)
        drawn = np.bincount(self._random(index).randint(0, count, self._draws), minlength=count)
        tree = self._kind(
            max_features=max_features, random_state=self._random(index), **self._settings
        )
        with config_context(skip_parameter_validation=True):
            # The input check is also what finds the columns with missing values.
            return tree.fit(self._matrix, self._target, drawn, check_input=self._has_nan)

    def _random(self, index: int) -> np.random.RandomState:
        # Making a generator takes as long as growing a small tree, so each thread reseeds one.
        if not hasattr(_local, "random"):
            _local.random = np.random.RandomState()
        _local.random.seed(self._seeds[index])
        return _local.random


class Forest(Ensemble):
    options: ClassVar[type[ForestOptions]] = ForestOptions
    is_averaging = True

    def fit(self, examples: Examples, options: ForestOptions) -> dict[str, Array]:
        sizes = {
            option: _size(examples.side[option], option, column)
            for option, column in options.side_columns().items()
        }
        return super().fit(replace(examples, side={}), options.model_copy(update=sizes))

    def learn(self, examples: Examples, options: ForestOptions) -> dict[str, Array]:
        width, is_classes = examples.inputs.shape[1], bool(examples.classes)
        usual = math.isqrt(width) if is_classes else math.ceil(width * 2 / 3)
        max_features = min(width, int(options.max_features or usual))
        grower = Grower(examples.inputs, examples.target, is_classes, options, examples.stop)

        def grow(index: int) -> tuple[Tree, Floats]:
            grown = grower.grow(index, max_features).tree_
            return _plain(grown), grown.compute_feature_importances()

        trees, gains = zip(
            *spread(grow, range(int(options.n_estimators)), examples.threads), strict=True
        )
        return tree_arrays(trees) | {"gains": np.sum(gains, axis=0).clip(0)}


class RegressionForest(Forest):
    options = ForestRegressionOptions


def _size(values: Floats, option: str, column: str) -> int:
    size, *others = np.unique(values).tolist()
    if others or size not in range(1, MOST_TREES + 1):
        raise GroveError(
            f"Option '{option}' names the column '{column}', which must hold one whole number from "
            f"1 to {MOST_TREES:,} for all the rows of a group."
        )
    return int(size)


def _plain(tree: Any) -> Tree:
    left, values = tree.children_left, tree.value[:, 0]
    node, output = np.nonzero((values != 0) & (left < 0)[:, None])
    # The library compares float32 values with a double. Rounding that down decides the same way.
    nearest = tree.threshold.astype(np.float32)
    threshold = np.where(nearest > tree.threshold, np.nextafter(nearest, -np.inf), nearest)
    tests = (tree.feature, threshold, left, tree.children_right, tree.missing_go_to_left)
    return Tree.of(*tests, node, output, values[node, output])


CLASSIFIER, REGRESSOR = Forest(), RegressionForest()
