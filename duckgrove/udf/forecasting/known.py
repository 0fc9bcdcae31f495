"""The columns known in advance: gaps filled, and categories turned into flags."""

from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.forecasting.steps import from_whole_years, weekdays

_MOST_LEVELS, _LEAST_ROWS_OF_LEVEL = 12, 3
_NORMAL_WIDTH = 10
_SOFT_LIMIT = 3


class Known(NamedTuple):
    """A column. A category's cells are codes, and NaN is missing."""

    name: str
    is_category: bool


def encode(
    column: Known, cells: Floats, days: Ints, past: int
) -> tuple[list[Floats], list[Floats]]:
    """Return a column as flags and as z-scores, judged by its first `past` cells alone."""
    is_missing = np.isnan(cells)
    levels, counts = np.unique(cells[:past][~is_missing[:past]], return_counts=True)
    if len(levels) < 2:
        return [], []
    if column.is_category:
        # The commonest level is the baseline.
        ranked = np.argsort(-counts, kind="stable")[1 : _MOST_LEVELS + 1]
        kept = levels[ranked[counts[ranked] >= _LEAST_ROWS_OF_LEVEL]]
        flags = [np.where(is_missing, np.nan, cells == level) for level in kept]
        return [with_normals(flag, days, past) for flag in flags], []
    filled = with_normals(cells, days, past)
    if levels.tolist() == [0, 1]:
        return [np.where(is_missing, filled.round(), filled).clip(0, 1)], []
    scores = (filled - filled[:past].mean()) / filled[:past].std()
    # The history says little of values far beyond its own, and one typing slip must not rule it.
    scores = scores.clip(scores[:past].min() - 1, scores[:past].max() + 1)
    return [], [_SOFT_LIMIT * np.arcsinh(scores / _SOFT_LIMIT)]


def with_normals(cells: Floats, days: Ints, past: int) -> Floats:
    """Fill each gap with the history's mean around that time of year, and on that weekday."""
    gaps = np.flatnonzero(np.isnan(cells))
    if not gaps.size:
        return cells
    seen = np.flatnonzero(~np.isnan(cells[:past]))
    weekday, mean = weekdays(days), cells[seen].mean()
    # Ten imagined usual days keep a short history from inventing a weekly pattern.
    by_weekday = np.bincount(weekday[seen], cells[seen] - mean, 7) / (
        np.bincount(weekday[seen], minlength=7) + 10
    )
    distance = from_whole_years(days[gaps, None] - days[seen])
    # With under a year of history, the nearest time of year stands in.
    distance -= distance.min(axis=1, keepdims=True)
    weights = np.exp(-0.5 * (distance / _NORMAL_WIDTH) ** 2)
    normals = weights @ (cells[seen] - by_weekday[weekday[seen]]) / weights.sum(axis=1)
    filled = cells.copy()
    filled[gaps] = normals + by_weekday[weekday[gaps]]
    return filled
