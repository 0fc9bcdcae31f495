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
    """Grows any tree of the forest that scikit-learn would grow from the same rows and seed.

    It calls the library's builder, since the checks in `fit` take ten times as long as a small tree.
    """

    def __init__(
        self, matrix: Array, target: Array, is_classes: bool, options: TreeOptions, stop: Flags
    ) -> None:
        # By rows, so that a node's few rows stay in the cache while it tries each column.
        self._matrix = np.ascontiguousarray(matrix, np.float32)
        has_nan = np.isnan(self._matrix).any(axis=0)
        self._has_nan = has_nan if has_nan.any() else None
        self._target = np.array(target, float).reshape(-1, 1)
        self._is_classes, self._options, self._stop = is_classes, options, stop
        self._outputs = np.array([target.max() + 1 if is_classes else 1], np.intp)
        self._seeds = np.random.RandomState(options.seed).randint(2**31 - 1, size=MOST_TREES)

    def grow(self, index: int, max_features: int) -> Any:
        """Return the library's tree at this place in the forest."""
        from sklearn.tree import _criterion, _splitter, _tree

        check(self._stop)
        (count, width), options = self._matrix.shape, self._options
        draws, least = min(count, options.max_samples), options.min_samples_leaf
        drawn = np.bincount(self._random(index).randint(0, count, draws), minlength=count)
        impurity = (
            _criterion.Gini(1, self._outputs) if self._is_classes else _criterion.MSE(1, count)
        )
        splitter = _splitter.BestSplitter(
            impurity, max_features, least, 0, self._random(index), None
        )
        limits = (splitter, 2 * least, least, 0, options.max_depth or 2**31 - 1)
        # Growing best first is slower, so it is only for a tree that could reach the limit.
        if draws > options.max_leaves:
            builder = _tree.BestFirstTreeBuilder(*limits, options.max_leaves, 0)
        else:
            builder = _tree.DepthFirstTreeBuilder(*limits, 0)
        tree = _tree.Tree(width, self._outputs, 1)
        builder.build(tree, self._matrix, self._target, drawn.astype(float), self._has_nan)
        return tree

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
            grown = grower.grow(index, max_features)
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
    """Copy what is needed, since a view would keep every node's share of every class alive."""
    left, values = tree.children_left.astype(np.int32), tree.value[:, 0]
    leaves = (left < 0).nonzero()[0]
    place, output = values[leaves].nonzero()
    return Tree(
        tree.feature.astype(np.int32),
        tree.threshold.copy(),
        left,
        tree.children_right.astype(np.int32),
        tree.missing_go_to_left.copy(),
        leaves[place],
        output,
        values[leaves[place], output],
    )


CLASSIFIER, REGRESSOR = Forest(), RegressionForest()
