"""Forecasts by general regressors, and by the same weekday a week ago."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats
from duckgrove.udf.forecasting.examples import examples
from duckgrove.udf.forecasting.intervals import CHECKED_ROWS, margins
from duckgrove.udf.forecasting.outlook import Forecast, Outlook
from duckgrove.udf.forecasting.smoothing import freshest
from duckgrove.udf.forecasting.steps import DAILY
from duckgrove.udf.learners.forest import Grower
from duckgrove.udf.learners.least_squares import best_ridge_weights
from duckgrove.udf.learners.search import Part, SearchOptions, search_forest

# Learns from a matrix and a target, and answers for a second matrix.
Regressor: TypeAlias = Callable[[Array, Floats, Array], Floats]

# A day recurs among the rows, so leaving one out would favour any lighter penalty.
PENALTIES = np.logspace(1.5, 4, 6)
_MOST_EXAMPLES, _MOST_REPEATS = 1_500, 3
_TREES = {"min_samples_leaf": 3, "max_samples": 400}


def regress(outlook: Outlook, regressor: Regressor, method: str, coverage: float) -> Forecast:
    """Forecast from all the history, with an interval from a fit that missed its latest part."""
    made = examples(outlook, _MOST_EXAMPLES, _MOST_REPEATS)
    count, held = len(made.change), _held_rows(outlook)
    cut = np.searchsorted(made.rows, outlook.past - held)
    matrix, change = made.matrix, made.change
    errors = change[cut:] - regressor(matrix[:cut], change[:cut], matrix[cut:count])
    middle = made.base[count:] + regressor(matrix[:count], change, matrix[count:])
    low, high = margins(errors, made.ahead[cut:count], held, outlook.ahead, coverage)
    return Forecast(middle, middle + low, middle + high, method)


def same_weekday(outlook: Outlook, coverage: float) -> Forecast:
    """Repeat the latest value of each weekday, of each month, or of a weekly series."""
    past, target, season, step = outlook.past, outlook.target, outlook.season, outlook.step
    latest = freshest(season[:past], step.seasons)
    middle = target[latest[-1, season[past:]]]
    checked = np.arange(max(1, past - CHECKED_ROWS), past)
    rows, origins = np.broadcast_arrays(checked[:, None], np.arange(past))
    ahead = outlook.ticks[rows] - outlook.ticks[origins]
    is_used = (origins < rows) & (ahead <= outlook.ahead.max()) | (origins == rows - 1)
    rows, origins = rows[is_used], origins[is_used]
    errors = target[rows] - target[latest[origins, season[rows]]]
    low, high = margins(errors, ahead[is_used], len(checked), outlook.ahead, coverage)
    method = "same_weekday" if step == DAILY else "last_year" if step.months else "last_value"
    return Forecast(middle, middle + low, middle + high, method)


def ridge(matrix: Array, target: Floats, asked: Array) -> Floats:
    known, asked = _standardised(matrix, asked)
    return target.mean() + asked @ best_ridge_weights(known, target - target.mean(), PENALTIES)


def svm(matrix: Array, target: Floats, asked: Array) -> Floats:
    from sklearn.svm import SVR

    known, asked = _standardised(matrix, asked)
    machine, scale = SVR(epsilon=0.2, gamma=0.3 / matrix.shape[1]), target.std() or 1.0
    return scale * machine.fit(known, target / scale).predict(asked)


def xgboost(matrix: Array, target: Floats, asked: Array) -> Floats:
    import xgboost as library

    scale = np.abs(target).mean() or 1.0
    settings = {
        "objective": "reg:pseudohubererror",
        "base_score": 0,
        "eta": 0.09,
        "max_depth": 5,
        "min_child_weight": 4,
        "max_delta_step": 3,
        "subsample": 0.7,
        "colsample_bytree": 0.4,
        "max_bin": 32,
        # More threads would add in another order.
        "nthread": 1,
    }
    booster = library.train(settings, library.DMatrix(matrix, target / scale, nthread=1), 80)
    return scale * booster.inplace_predict(asked).astype(float)


def tuned_forest(outlook: Outlook, max_trees: int, threads: int, stop: Flags) -> Regressor:
    """Search for the forest that best forecasts the latest part of this history."""
    made = examples(outlook, _MOST_EXAMPLES, 1)
    cut = np.searchsorted(made.rows, outlook.past - _held_rows(outlook))
    parts = slice(cut), slice(cut, len(made.change))
    training, validation = (Part(made.matrix[part], made.change[part]) for part in parts)
    options = SearchOptions.model_validate(_TREES | {"max_trees": max_trees})
    trials = search_forest(training, validation, None, options, threads, stop)
    best = next(trial for trial in trials if trial.is_best)

    def forest(matrix: Array, target: Floats, asked: Array) -> Floats:
        grower = Grower(matrix, target, False, options, stop)
        width = min(best.max_features, matrix.shape[1])
        trees = (grower.grow(index, width) for index in range(best.n_estimators))
        return np.mean([tree.predict(asked).ravel() for tree in trees], axis=0)

    return forest


def _held_rows(outlook: Outlook) -> int:
    return min(CHECKED_ROWS, outlook.past // 4)


def _standardised(matrix: Array, asked: Array) -> tuple[Floats, Floats]:
    centre, spread = matrix.mean(axis=0, dtype=float), matrix.std(axis=0, dtype=float)
    # A rare flag would otherwise lie so far out that no other row resembles it.
    spread = np.maximum(spread, np.ptp(matrix, axis=0) / 6)
    spread[spread < 1e-9] = np.inf
    return (matrix - centre) / spread, ((asked - centre) / spread).clip(-8, 8)
