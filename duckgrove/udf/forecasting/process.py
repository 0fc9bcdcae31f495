"""A Gaussian process for one series, whose variances and outliers are fitted in a few passes."""

import numpy as np
from numba import njit
from scipy.linalg import solve_triangular

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.cholesky import factorise, invert_factorised
from duckgrove.udf.forecasting.covariance import NOISE, lag_terms, linear_groups
from duckgrove.udf.forecasting.intervals import CHECKED_ROWS, error_quantiles
from duckgrove.udf.forecasting.outlook import Forecast, Outlook
from duckgrove.udf.forecasting.shifts import Shift, late_shift
from duckgrove.udf.forecasting.steps import DAILY

_MOST_ROWS = 1_100
# A short history affords more passes.
_PASSES, _SHORT_PASSES, _SHORT = 4, 7, 150
# Each pass falls short of where the variances settle, so it is stretched by this power.
_STRETCH = 1.4
# How many observations a starting variance is worth.
_PRIOR_WEIGHT = 0.5
# A row counts for less beyond so many deviations from what the others say of it. A sum of many
# days is less prone to flukes, and anything far out is probably a slip.
_DAILY_OUTLIER, _SUMMED_OUTLIER, _SLIP = 1, 2, 6


def gaussian_process(outlook: Outlook, coverage: float) -> tuple[Forecast, Floats, Shift | None]:
    """Return the forecast, the history with its slips reined in, and any late shift of level."""
    rows = slice(max(0, outlook.past - _MOST_ROWS), None)
    target = outlook.target[rows]
    # One mistyped amount must not set the scale.
    tamed = target.clip(*np.quantile(target, [0.01, 0.99]))
    centre, scale = tamed.mean(), tamed.std() or target.std()
    if scale < 1e-12:
        flat = np.full(len(outlook.ahead), centre)
        return Forecast(flat, flat, flat, "gaussian_process"), outlook.target, None
    process = Process(outlook, rows, (target - centre) / scale)
    for _ in range(_PASSES if len(target) > _SHORT else _SHORT_PASSES):
        process.refit()
    middle, deviation, misses, spreads = process.predict()
    ticks = process.ticks[process.past - len(misses) - 1 : process.past]
    is_used = np.tri(len(misses), dtype=bool) & (
        ticks[1:, None] - ticks[:-1] <= outlook.ahead.max()
    )
    is_used |= np.eye(len(misses), dtype=bool)
    errors = misses[is_used] / np.sqrt(spreads[is_used])
    low, high = error_quantiles(errors, coverage, min(len(target) - 1, CHECKED_ROWS))
    middle, deviation = centre + scale * middle, scale * deviation
    lower, upper = middle + low * deviation, middle + high * deviation
    tidied = outlook.target.copy()
    tidied[rows] -= scale * process.excess
    shift = late_shift(scale * misses, scale**2 * spreads) if outlook.step == DAILY else None
    return Forecast(middle, lower, upper, "gaussian_process"), tidied, shift


class Process:
    """`variances` holds those of the lag terms, then of the linear groups, then of the noise."""

    def __init__(self, outlook: Outlook, rows: slice, target: Floats) -> None:
        self.target, self.past = target, len(target)
        self.ticks, self.season = outlook.ticks[rows], outlook.season[rows]
        # Lengths are rounded up so that series share a table.
        lags = 1 << int(self.ticks[-1] - self.ticks[0]).bit_length()
        by_lag, self.terms = lag_terms(outlook.step, lags)
        self.flat_terms = self.terms.reshape(len(self.terms), -1)
        by_group, groups = zip(*linear_groups(outlook, rows), strict=True)
        columns = np.concatenate(groups, axis=1, dtype=float)
        is_used = columns.any(axis=0)
        self.columns = columns.compress(is_used, axis=1)
        self.group = np.repeat(np.arange(len(groups)), [part.shape[1] for part in groups])[is_used]
        self.prior = np.concatenate([by_lag, by_group, [NOISE]])
        self.variances = self.prior.copy()
        self.noisiness = np.ones(len(self.ticks))
        self.excess = np.zeros(self.past)
        self.outlier = _DAILY_OUTLIER if outlook.step == DAILY else _SUMMED_OUTLIER

    def factor(self, count: int) -> Floats:
        """Return the Cholesky factor, in the upper triangle, for the first `count` rows."""
        by_lag, by_group = self.variances[: len(self.terms)], self.variances[len(self.terms) :]
        scaled = self.columns[:count] * np.sqrt(by_group[self.group])
        # Without the copy NumPy fills one triangle and mirrors it, which is slower.
        matrix = scaled @ scaled.T.copy()
        _add_by_lag(matrix, self.ticks, self.season, (by_lag @ self.flat_terms).reshape(-1, 2))
        matrix.flat[:: count + 1] += self.variances[-1] * self.noisiness[:count]
        factorise(matrix)
        return matrix

    def refit(self) -> None:
        """Move each variance towards the one that its share of the fit calls for."""
        inverse = self.factor(self.past)
        invert_factorised(inverse)
        # The other triangle is zero, so the whole is the sum of this and its transpose.
        precision = inverse.diagonal()
        weights = inverse @ self.target + self.target @ inverse - precision * self.target
        sums = np.zeros((2, *self.terms.shape[1:]))
        _sum_by_lag(inverse, weights, self.ticks, self.season, sums)
        columns, groups = self.columns[: self.past], len(self.prior) - len(self.terms) - 1
        solved = 2 * (inverse @ columns) - precision[:, None] * columns
        noisiness = self.noisiness[: self.past]
        fit, freedom = np.concatenate(
            [
                sums.reshape(2, -1) @ self.flat_terms.T,
                [
                    np.bincount(self.group, (weights @ columns) ** 2, groups),
                    np.bincount(self.group, np.einsum("ij,ij->j", solved, columns), groups),
                ],
                [[weights**2 @ noisiness], [precision @ noisiness]],
            ],
            axis=1,
        )
        old = self.variances
        change = (old * fit + _PRIOR_WEIGHT * self.prior / old) / (old * freedom + _PRIOR_WEIGHT)
        change[:-1] **= _STRETCH
        self.variances = old * change
        missed = weights / precision
        sizes = np.sort(np.abs(missed))
        # On a short series `np.median` takes longer than the inverse.
        median = (sizes[self.past // 2] + sizes[(self.past - 1) // 2]) / 2
        usual = max(1.4826 * median, 0.3 * sizes.sum() / self.past, 1e-6)
        self.excess = missed - missed.clip(-_SLIP * usual, _SLIP * usual)
        left_out = np.abs(missed) / usual
        noisiness[:] = np.maximum(1, left_out / self.outlier) * np.maximum(1, left_out / _SLIP)

    def predict(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the future's means and deviations, and recent forecasts' errors and variances.

        Those are by row forecast, then by the first row after the origin.
        With K = LL' and the target Le, a forecast misses by the terms of Le after its origin.
        """
        past = self.past
        factor = self.factor(len(self.ticks)).T
        surprises = solve_triangular(
            factor[:past, :past], self.target, lower=True, check_finite=False
        )
        middle = factor[past:, :past] @ surprises
        deviation = np.sqrt(np.square(factor[past:, past:]).sum(axis=1))

        first = max(1, past - CHECKED_ROWS)
        recent = factor[first:past, first:past]
        errors = np.cumsum((recent * surprises[first:])[:, ::-1], axis=1)[:, ::-1]
        variances = np.cumsum(np.square(recent)[:, ::-1], axis=1)[:, ::-1]
        # Nobody knew beforehand that a day would be an outlier.
        variances -= (self.variances[-1] * (self.noisiness[first:past] - 1))[:, None]
        return middle, deviation, errors, variances


@njit(cache=True, nogil=True)
def _add_by_lag(matrix: Floats, ticks: Ints, season: Ints, table: Floats) -> None:
    for row in range(len(matrix)):
        for earlier in range(row):
            matrix[row, earlier] = 0
        for later in range(row, len(matrix)):
            matrix[row, later] += table[
                ticks[later] - ticks[row], int(season[later] == season[row])
            ]


@njit(cache=True, nogil=True)
def _sum_by_lag(inverse: Floats, weights: Floats, ticks: Ints, season: Ints, sums: Floats) -> None:
    for row in range(len(weights)):
        for later in range(row, len(weights)):
            lag, is_shared = ticks[later] - ticks[row], int(season[later] == season[row])
            both_ways = 1.0 if later == row else 2.0
            sums[0, lag, is_shared] += both_ways * weights[row] * weights[later]
            sums[1, lag, is_shared] += both_ways * inverse[row, later]
