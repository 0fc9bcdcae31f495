"""The Gaussian process's prior: terms that depend on the lag, and groups of linear effects.

Each comes with a starting variance, for a target of variance 1.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.forecasting.outlook import Outlook
from duckgrove.udf.forecasting.smoothing import running_means
from duckgrove.udf.forecasting.steps import DAILY, Step, first_days, from_whole_years, months_of

NOISE = 0.3


@lru_cache(maxsize=16)
def lag_terms(step: Step, count: int) -> tuple[Floats, Floats]:
    """Return the variances, and terms by `count` lags by whether the two days share a season."""
    steps = np.arange(count)
    lag = steps * step.span
    off = from_whole_years(lag)

    def fading(days: float) -> Floats:
        return np.exp(-lag / days)

    def yearly(width: float) -> Floats:
        return np.exp(-0.5 * (off / width) ** 2)

    if step == DAILY:
        always = [
            (0.5, np.ones(count)),
            (0.05, fading(2)),
            (0.05, fading(14)),
            (0.1, fading(200)),
            (0.05, yearly(30) * fading(3000)),
            (0.03, np.exp(-off / 7) * fading(2000)),
            (0.02, yearly(3)),
            (0.02, np.exp(-off / 0.5)),
        ]
        in_season = [
            (0.2, fading(2000)),
            (0.03, fading(90)),
            (0.02, yearly(25) * fading(2000)),
            (0.01, np.exp(-off / 4)),
        ]
    else:
        always = [
            (0.5, np.ones(count)),
            (0.05, fading(2 * step.span)),
            (0.2, fading(30 * step.span)),
            (0.2, np.exp(-0.5 * (steps / 100) ** 2)),
            (0.2, yearly(40) * fading(5000)),
            (0.1, np.exp(-off / 25) * fading(2000)),
            (0.1, np.exp(-off / (0.5 * step.span + 4)) * fading(5000)),
        ]
        in_season = []
    terms = [np.column_stack([term, term]) for _, term in always]
    terms += [np.column_stack([np.zeros(count), term]) for _, term in in_season]
    return np.array([variance for variance, _ in always + in_season]), np.array(terms)


def linear_groups(outlook: Outlook, rows: slice) -> Iterator[tuple[float, Floats]]:
    """Yield each group's variance and its columns, for these rows of the outlook."""
    days, step = outlook.days[rows], outlook.step
    weekday = np.eye(7)[outlook.season[rows]] if step == DAILY else np.empty((len(days), 0))
    for place, flag in enumerate(outlook.flags[rows].T):
        yield 0.3, flag[:, None]
        yield 0.1, weekday * flag[:, None]
        yield 0.05, outlook.flags_beside[:, rows, place].T
    for number, departure in zip(outlook.numbers[rows].T, departures(outlook)[rows].T, strict=True):
        yield 0.02, number[:, None]
        yield 0.02, _bumps(number, np.arange(-3.5, 4), 1)
        yield 0.003, weekday * number[:, None]
        yield 0.01, departure[:, None]

    # A trend across the history, which levels off once it has gone half as far again.
    ticks, last = outlook.ticks[rows], outlook.ticks[outlook.past - 1]
    along = (ticks - last) / max(1, last - ticks[0])
    trend = np.where(along > 0, np.tanh(2 * along) / 2, along) + 0.5
    yield 0.08 if step == DAILY else 0.4, trend[:, None]

    months = months_of(days)
    starts, lengths = first_days(months), first_days(months + 1) - first_days(months)
    if step == DAILY:
        yield from _holiday_groups(outlook, rows, weekday)
        # Pay days and month ends.
        waves = np.arange(1, 5)
        angles = 2 * np.pi * np.outer((days - starts) / lengths, waves)
        yield 0.001, np.hstack([wave(angles) / np.sqrt(waves) for wave in (np.sin, np.cos)])
    if step.months == 1:
        yield 0.01, (lengths - step.span)[:, None]
    if step.span <= 7 and days[-1] - days[0] > 330:
        for feast in outlook.calendar.feasts:
            since = days - feast.days[np.abs(days[:, None] - feast.days).argmin(axis=1)]
            yield 0.02, _bumps(since, np.arange(-feast.before, feast.after + 1, 4), 3)


def departures(outlook: Outlook) -> Floats:
    """Return how far each known number is from its mean over the rows just before."""
    return outlook.numbers - running_means(outlook.numbers, 10.0)


def _holiday_groups(
    outlook: Outlook, rows: slice, weekday: Floats
) -> Iterator[tuple[float, Floats]]:
    is_beside_closure = outlook.closures[rows] > 0
    yield 0.1, is_beside_closure.astype(float)
    yield 0.05, np.hstack([weekday * side[:, None] for side in is_beside_closure.T])

    # A holiday tends to trade like a Sunday, and its eve like a Friday or a Saturday.
    recent, seen = outlook.target[-365:], outlook.season[: outlook.past][-365:]
    counts = np.bincount(seen, minlength=7)
    profile = np.bincount(seen, recent - recent.mean(), 7) / (counts + 1) / (recent.std() or 1)
    friday, saturday, sunday = profile[4:, None] - profile[outlook.season[rows]]
    holiday, eve = outlook.flags[rows, 0], outlook.flags_beside[1, rows, 0]
    is_off = (holiday > 0) | (outlook.season[rows] >= 5)
    yield 0.3, (holiday * (sunday if counts[6] else saturday))[:, None]
    yield 0.3, np.column_stack([eve * ~is_off * friday, eve * is_off * saturday])

    days, calendar = outlook.days[rows], outlook.calendar
    if calendar.holidays.size:
        places = np.searchsorted(calendar.holidays, days).clip(max=len(calendar.holidays) - 1)
        is_named = (calendar.holidays[places] == days) & (holiday > 0)
        yield 0.1, np.eye(calendar.names.max() + 1)[calendar.names[places]] * is_named[:, None]


def _bumps(values: Array, centres: Array, width: float) -> Floats:
    distance = (values[:, None] - centres) / width
    return np.where(np.abs(distance) < 4, np.exp(-0.5 * np.minimum(distance**2, 16)), 0)
