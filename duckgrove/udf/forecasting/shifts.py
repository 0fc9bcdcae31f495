"""A sudden new level in the last few days, which a robust fit would take for a run of outliers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Floats
from duckgrove.udf.forecasting.outlook import Forecast, Outlook

# A shorter run may be a long weekend, and the fit follows a longer one by itself.
_LEAST_DAYS, _MOST_DAYS = 5, 21
# In deviations: how far every day of the run must miss, and its first and middle ones.
_EVERY_MISS, _USUAL_MISS = 2, 4


class Shift(NamedTuple):
    days: int
    size: float

    def undone(self, outlook: Outlook) -> Outlook:
        target = outlook.target.copy()
        target[-self.days :] -= self.size
        return replace(outlook, target=target)

    def applied(self, made: Forecast) -> Forecast:
        """Move a forecast to the new level. While that is young, the interval reaches back."""
        moves = sorted(
            [self.size, self.size * (self.days - _LEAST_DAYS) / (_MOST_DAYS - _LEAST_DAYS)]
        )
        return Forecast(
            made.middle + self.size, made.lower + moves[0], made.upper + moves[1], made.method
        )


def late_shift(misses: Floats, variances: Floats) -> Shift | None:
    """Find the longest last run of days that all missed far, one way, from the day before it."""
    for days in range(min(_MOST_DAYS, len(misses) // 3), _LEAST_DAYS - 1, -1):
        run = misses[-days:, -days]
        far = np.sign(run[0]) * run / np.sqrt(variances[-days:, -days])
        if far.min() > _EVERY_MISS and min(far[0], np.median(far)) > _USUAL_MISS:
            return Shift(days, float(np.median(run[-7:])))
    return None
