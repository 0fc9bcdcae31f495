"""Running levels and seasonal profiles. Row i of a result has seen rows 0 to i alone."""

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Floats, Ints


def running_means(columns: Floats, half_life: float) -> Floats:
    """Return each column's mean so far, with weights that halve every `half_life` rows."""
    return _running_means(np.ascontiguousarray(columns), 0.5 ** (1 / half_life))


@njit(cache=True, nogil=True)
def _running_means(columns: Floats, decay: float) -> Floats:
    means = np.empty(columns.shape)
    for column in range(columns.shape[1]):
        total = weight = 0.0
        for row in range(len(columns)):
            total, weight = total * decay + columns[row, column], weight * decay + 1
            means[row, column] = total / weight
    return means


def running_profiles(values: Floats, season: Ints, seasons: int, half_life: float) -> Floats:
    """Return rows by seasons: each season's mean so far, shrunk a little towards zero."""
    is_in = np.eye(seasons)[season]
    means = running_means(np.hstack([is_in * values[:, None], is_in]), half_life)
    rows = np.minimum(np.arange(1, len(values) + 1), half_life)[:, None]
    return means[:, :seasons] / (means[:, seasons:] + 0.3 / rows)


def freshest(season: Ints, seasons: int) -> Ints:
    """Return rows by seasons: that season's latest row so far or, with none yet, the row itself."""
    rows = np.arange(len(season))[:, None]
    latest = np.maximum.accumulate(np.where(season[:, None] == np.arange(seasons), rows, -1))
    return np.where(latest < 0, rows, latest)
