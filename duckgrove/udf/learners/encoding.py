"""Features as the numeric columns that libraries take: one-hot, scaled, and with gaps filled."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.model import Feature

# A column's `level` is the category that it flags, or one of these.
VALUE, IS_MISSING, ZERO = -1, -2, -3
COLUMN = np.dtype(
    [("feature", "<i4"), ("level", "<i4"), ("center", "<f8"), ("scale", "<f8"), ("fill", "<f8")]
)
_MOST_LEVELS = 1_000
_MOST_LEVELS_FOR_TREES = 64
# On a long table fewer levels get a column, down to this many, to stay within the cells.
_LEAST_LEVELS = 16
_CELLS = 50_000_000
# Well inside float32, even when summed.
_LARGEST = 1e30

_Column = tuple[int, int, float, float, float]


def learn_columns(inputs: Floats, features: Sequence[Feature], for_trees: bool) -> Array:
    """Return a COLUMN for each encoded column; there is at least one.

    Trees keep NaN and take an enum as a number. For the rest, numbers are standardised, and a
    missing one becomes the mean and raises a flag.
    """
    is_flagged = [f.kind == "category" or (f.kind == "ordered" and not for_trees) for f in features]
    affordable = max(_LEAST_LEVELS, _CELLS // (len(inputs) * max(1, sum(is_flagged))))
    most_levels = min(affordable, _MOST_LEVELS_FOR_TREES if for_trees else _MOST_LEVELS)
    columns: list[_Column] = []
    for place in range(len(features)):
        known = inputs[~np.isnan(inputs[:, place]), place]
        if not len(known):
            continue
        if is_flagged[place]:
            columns += _category_columns(place, known, most_levels, for_trees)
        elif for_trees:
            columns.append((place, VALUE, *_for_float32(known), np.nan))
        elif known.min() < known.max():
            columns.append((place, VALUE, *mean_and_spread(known), 0))
        if len(known) < len(inputs) and (is_flagged[place] or not for_trees):
            columns.append((place, IS_MISSING, 0, 1, 0))
    return np.array(columns or [(0, ZERO, 0, 1, 0)], COLUMN)


def encode(inputs: Floats, columns: Array) -> Floats:
    """Return rows by encoded columns, for one model."""
    require_room(8 * len(inputs) * len(columns))
    which = np.zeros(len(inputs), np.int64)
    return encode_rows(inputs, which, columns, np.array([0, len(columns)]), len(columns))


def mean_and_spread(values: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation, or 1 for none. Huge values do not overflow."""
    size = float(np.abs(values).max()) or 1.0
    shrunk = values / size
    # On a small group, `mean` and `std` take several times as long as their sums.
    mean = float(shrunk.sum()) / len(values)
    return mean * size, math.sqrt(np.square(shrunk - mean).sum() / len(values)) * size or 1.0


def _category_columns(place: int, known: Floats, most: int, for_trees: bool) -> list[_Column]:
    counts = np.bincount(known.astype(np.int64))
    levels = np.flatnonzero(counts)
    columns: list[_Column] = []
    if len(levels) > most:
        commonest = np.argsort(-counts, kind="stable")[:most]
        levels = np.sort(commonest[counts[commonest] > 1])
        if for_trees:
            # Cuts on the code can still single out any of the rarer categories.
            columns.append((place, VALUE, 0, 1, np.nan))
    return columns + [(place, level, 0, 1, 0) for level in levels.tolist()]


def _for_float32(values: Floats) -> tuple[float, float]:
    """Return a shift and a scale that keep timestamps and tiny amounts apart in float32."""
    low, high = float(values.min()), float(values.max())
    half = high / 2 - low / 2
    center = min(max(0.0, low), high)
    return (
        center if abs(center) > 1_000 * half else 0,
        half if 0 < half < 1e-3 else max(1, half / _LARGEST * 10_000),
    )


@njit(cache=True, nogil=True)
def encode_rows(inputs: Floats, which: Ints, columns: Array, bounds: Ints, width: int) -> Floats:
    """Encode each row by its own model's columns, padded with zeros to `width`."""
    matrix = np.zeros((len(which), width))
    for row in range(len(which)):
        first = bounds[which[row]]
        for place in range(bounds[which[row] + 1] - first):
            column = columns[first + place]
            if column["level"] == ZERO:
                continue
            value = inputs[row, column["feature"]]
            if column["level"] == IS_MISSING:
                matrix[row, place] = np.isnan(value)
            elif column["level"] != VALUE:
                matrix[row, place] = value == column["level"]
            elif np.isfinite(value):
                scaled = (value - column["center"]) / column["scale"]
                matrix[row, place] = min(max(scaled, -_LARGEST), _LARGEST)
            else:
                matrix[row, place] = column["fill"]
    return matrix
