"""The two-stage greedy grid search for a regression forest, on plain arrays."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from duckgrove.udf.arrays import Array, Flags, Floats
from duckgrove.udf.learners.forest import Grower, TreeOptions
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.parallel import spread

# The paper's grid: 30 to 390 trees by 30, and 1 to 79 columns by 10; then by 5 and by 1.
_COARSE_TREES, _FINE_TREES = 30, 5
_PAPER_COLUMNS, _PAPER_STEP = 79, 10
_COARSE_POINTS = 8


class SearchOptions(TreeOptions):
    grid: Literal["adaptive", "paper"] = Field(
        "adaptive", description="Whether `max_features` spans the columns, or is the paper's."
    )
    max_trees: int = Field(390, ge=30, le=3_000, description="The coarse grid's largest forest.")


class Part(NamedTuple):
    """Rows by numeric columns, with NaN where a value is missing, and their targets."""

    matrix: Array
    target: Floats


class Trial(NamedTuple):
    """One grid point. Only the best has a `test_rmse`, so that nobody chooses by it."""

    stage: Literal["coarse", "fine"]
    n_estimators: int
    max_features: int
    rmse: float
    is_best: bool = False
    test_rmse: float | None = None


def search_forest(
    training: Part,
    validation: Part,
    test: Part | None,
    options: SearchOptions,
    threads: int,
    stop: Flags,
) -> list[Trial]:
    """Return every trial. Exactly one, of the fine stage, is best; a tie goes to the smaller forest.

    Each `rmse` is that of scikit-learn's `RandomForestRegressor` with `random_state=options.seed`.
    """
    width = training.matrix.shape[1]
    if options.grid == "paper":
        highest, step = min(width, _PAPER_COLUMNS), _PAPER_STEP
    else:
        highest, step = width, math.ceil(width / _COARSE_POINTS)
    with quiet_libraries():
        grower = Grower(training.matrix, training.target, False, options, stop)
        forests = _Forests(grower, [validation] if test is None else [validation, test], threads)
        sizes = range(_COARSE_TREES, options.max_trees + 1, _COARSE_TREES)
        coarse = forests.trials("coarse", sizes, range(1, highest + 1, step))
        winner = min(coarse, key=_rank)
        fine = forests.trials(
            "fine",
            _around(winner.n_estimators, _COARSE_TREES, _FINE_TREES, math.inf),
            _around(winner.max_features, step, math.ceil(step / _PAPER_STEP), width),
        )
    best = min(fine, key=_rank)
    chosen = best._replace(is_best=True, test_rmse=forests.test_rmse(best))
    return coarse + [chosen if trial is best else trial for trial in fine]


def rmse(actual: Floats, predicted: Floats | float) -> float:
    return math.sqrt(np.square(predicted - actual).mean())


def _rank(trial: Trial) -> tuple[float, int, int]:
    return trial.rmse, trial.n_estimators, trial.max_features


def _around(middle: int, reach: int, step: int, highest: float) -> list[int]:
    reach -= reach % step
    return [n for n in range(middle - reach, middle + reach + 1, step) if 1 <= n <= highest]


class _Forests:
    """One growing forest for each `max_features`. Its first n trees are the forest of n trees.

    No tree is kept: only the sum of their answers on the held-out rows, and each prefix's errors.
    """

    def __init__(self, grower: Grower, parts: list[Part], threads: int) -> None:
        self._grower, self._parts = grower, parts
        held = np.vstack([part.matrix for part in self._parts])
        self._held = np.ascontiguousarray(held, np.float32)
        self._threads = threads
        self._sums: dict[int, tuple[int, Floats]] = {}
        self._errors: dict[tuple[int, int], list[float]] = {}

    def trials(
        self, stage: Literal["coarse", "fine"], sizes: Iterable[int], columns: Iterable[int]
    ) -> list[Trial]:
        sizes, columns = list(sizes), list(columns)
        for max_features in columns:
            self._grow_to(max(sizes), max_features)
        return [Trial(stage, n, m, self._errors[n, m][0]) for n in sizes for m in columns]

    def test_rmse(self, trial: Trial) -> float | None:
        errors = self._errors[trial.n_estimators, trial.max_features]
        return errors[1] if len(errors) > 1 else None

    def _grow_to(self, size: int, max_features: int) -> None:
        grown, total = self._sums.get(max_features, (0, np.zeros(len(self._held))))
        starts = range(grown, size, _FINE_TREES)
        for answers in spread(partial(self._grow_step, max_features), starts, self._threads):
            grown, total = grown + _FINE_TREES, total + answers
            means = np.split(total / grown, [len(self._parts[0].target)])
            self._errors[grown, max_features] = [
                rmse(part.target, mean) for part, mean in zip(self._parts, means, strict=False)
            ]
        self._sums[max_features] = grown, total

    def _grow_step(self, max_features: int, start: int) -> Floats:
        total = np.zeros(len(self._held))
        for index in range(start, start + _FINE_TREES):
            total += self._grower.grow(index, max_features).predict(self._held).ravel()
        return total
