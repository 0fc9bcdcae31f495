"""Intervals from the errors of forecasts that had not seen their day."""

import numpy as np
from scipy.special import stdtrit

from duckgrove.udf.arrays import Floats, Ints

CHECKED_ROWS = 120
# So many days' worth of belief in a bell curve steadies the quantiles of a short history.
_IMAGINED_DAYS = 15
# Errors come in runs, and some were in view of the fit, so their quantiles fall a little short.
_WIDENING = 1.06
# The least that variance grows from the first step to the middle one, as a share of its mean.
_LEAST_GROWTH = 0.035


def error_quantiles(errors: Floats, coverage: float, days: int) -> tuple[float, float]:
    """Return how far an interval reaches down and up, from errors of about unit size on some days."""
    tail = (1 - coverage) / 2
    low, high = np.quantile(errors, [tail, 1 - tail])
    bell = stdtrit(days + 1, 1 - tail)
    # A far tail takes more days to see.
    trust = days / (days + _IMAGINED_DAYS * 0.1 / tail)
    lean = trust * (high + low) / 4
    reach = _WIDENING * (trust * (high - low) / 2 + (1 - trust) * bell)
    return min(0.0, lean - reach), max(0.0, lean + reach)


def margins(
    errors: Floats, were_ahead: Ints, days: int, ahead: Ints, coverage: float
) -> tuple[Floats, Floats]:
    """Return what to add for each bound, from errors made some steps ahead on some days."""
    size = np.abs(errors)
    if not size.any():
        return np.zeros(len(ahead)), np.zeros(len(ahead))
    offset, square = were_ahead - were_ahead.mean(), np.pi / 2 * size.mean() ** 2
    slope = 2 * (offset @ size) / max(offset @ offset, 1) / size.mean()
    growth = np.clip(slope, _LEAST_GROWTH / were_ahead.mean(), 1 / were_ahead.mean())

    def deviation(steps: Ints) -> Floats:
        return np.sqrt(square * (1 + growth * (steps - were_ahead.mean())))

    low, high = error_quantiles(errors / deviation(were_ahead), coverage, days)
    return low * deviation(ahead), high * deviation(ahead)
