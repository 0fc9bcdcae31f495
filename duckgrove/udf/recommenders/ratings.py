"""Rows of people, items and ratings, as one opinion for each pair."""

from typing import NamedTuple

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.recommenders.options import RatingOptions
from duckgrove.udf.rows import Rows, is_moment, is_number

_MICROSECONDS_A_DAY = 86_400e6
# By default a rating as old as the whole table weighs a sixteenth of a new one.
_HALF_LIVES_IN_A_TABLE = 4
# Fewer likes than this, among many values, mean a stray value or amounts that are no ratings.
_LEAST_SHARE_OF_LIKES = 0.05


class Opinions(NamedTuple):
    """One entry for each pair, sorted by person and item. `person` and `item` index the ids.

    `value` runs from -1, the worst rating, to 1, the best. Only a value above 0 is a like.
    """

    people: list[str]
    items: list[str]
    person: Ints
    item: Ints
    value: Array
    scale: tuple[float, float] | None
    rows_used: int


def read_opinions(
    rows: Rows,
    person: str,
    item: str,
    rating: str | None,
    options: RatingOptions,
    scale: tuple[float, float] | None = None,
) -> Opinions:
    """Merge each pair's rows, skipping those with no person, item or rating.

    `scale` is that of a trained model, which later ratings may overstep.
    """
    (who, people), (what, items) = rows.codes(person), rows.codes(item)
    ratings = _ratings(rows, rating) if rating else np.broadcast_to(1.0, rows.count)
    # Each step below copies a column or two.
    require_room((72 if rating else 48) * rows.count)
    is_usable = (who >= 0) & (what >= 0) & ~np.isnan(ratings)
    if not is_usable.any():
        needed = ", ".join(f"'{name}'" for name in (person, item, rating) if name)
        raise GroveError(f"Every row has a NULL in one of {needed}.")
    who, people = _only_used(who[is_usable], people)
    what, items = _only_used(what[is_usable], items)
    pairs = who * len(items) + what
    times = _times(rows, options.time)[is_usable] if options.time else None
    if rating:
        ratings = ratings[is_usable]
        low, high = scale = scale or _scale(ratings, rating, options.scale)
        values = (ratings - (low / 2 + high / 2)) / (high / 2 - low / 2)
        pairs, values = _merge(pairs, values, times, options.half_life)
    else:
        pairs.sort()
        pairs = pairs[_starts(pairs)]
        values = np.ones(len(pairs), np.float32)
    return Opinions(people, items, *np.divmod(pairs, len(items)), values, scale, len(who))


def _ratings(rows: Rows, name: str) -> Floats:
    if is_moment(rows[name].type):
        raise GroveError(f"Column '{name}' must hold ratings. Give a time as {{time: '{name}'}}.")
    return rows.numbers(name)


def _only_used(codes: Ints, ids: list[str]) -> tuple[Ints, list[str]]:
    is_used = np.bincount(codes, minlength=len(ids)) > 0
    if is_used.all():
        return codes, ids
    return (is_used.cumsum() - 1)[codes], [ids[code] for code in np.flatnonzero(is_used).tolist()]


def _scale(ratings: Floats, name: str, given: tuple[float, float] | None) -> tuple[float, float]:
    """Return the worst and best rating. A table of fours and fives is still on a scale from 1."""
    low, high = float(ratings.min()), float(ratings.max())
    if given:
        if low < given[0] or high > given[1]:
            raise GroveError(
                f"Column '{name}' runs from {low:g} to {high:g}, outside the scale of "
                f"{given[0]:g} to {given[1]:g}."
            )
        return given
    is_stars_or_percent = high <= 10 or 90 <= high <= 100
    if is_stars_or_percent or low == high:
        low = min(low, 1.0 if high > 1 else 0.0)
    high = high if high > 0 else -low or 1.0
    share = (ratings > low / 2 + high / 2).mean()
    if 0 < share < _LEAST_SHARE_OF_LIKES and len(np.unique(ratings)) > 3:
        raise GroveError(
            f"Column '{name}' runs from {low:g} to {high:g}, so only {share:.1%} of the rows would "
            "be likes. Remove any stray values. If these are counts or amounts, leave out `rating`. "
            f"If they are ratings, confirm with options := {{scale: [{low:g}, {high:g}]}}."
        )
    return low, high


def _times(rows: Rows, name: str) -> Floats:
    """Return days, or a numeric column's own units. A missing time counts as the oldest."""
    kind = rows[name].type
    if not (is_moment(kind) or is_number(kind)):
        raise GroveError(f"Column '{name}' must hold dates, times or numbers. Cast it.")
    times = rows.numbers(name) / (_MICROSECONDS_A_DAY if is_moment(kind) else 1)
    known = times[~np.isnan(times)]
    return np.nan_to_num(times, nan=known.min() if len(known) else 0)


def _merge(
    pairs: Ints, values: Floats, times: Floats | None, half_life: float | None
) -> tuple[Ints, Array]:
    """Return each pair once, with the mean of its values, weighted by their age."""
    order = np.lexsort((values, pairs) if times is None else (values, times, pairs))
    pairs, values = pairs[order], values[order]
    starts, weights = _starts(pairs), np.ones(len(pairs))
    if times is not None:
        times = times[order]
        latest = np.repeat(np.maximum.reduceat(times, starts), np.diff(starts, append=len(pairs)))
        half_life = half_life or float(np.ptp(times)) / _HALF_LIVES_IN_A_TABLE or 1.0
        weights = np.exp2((times - latest) / half_life)
    means = np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)
    # Rounding must not tip a pair that is exactly in the middle.
    return pairs[starts], means.round(9).astype(np.float32)


def _starts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
