"""A series as rows for a regressor: what was known at an origin, and what happened later."""

from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.forecasting.covariance import departures
from duckgrove.udf.forecasting.outlook import Outlook
from duckgrove.udf.forecasting.smoothing import freshest, running_means, running_profiles
from duckgrove.udf.forecasting.steps import DAILY, YEAR, first_days, months_of

_LEVEL_HALF_LIVES = (1.5, 5, 20, 90)


class Examples(NamedTuple):
    """Rows of the history, then one for each day to forecast.

    A learner predicts `change`, which only the history has: the target's departure from `base`.
    """

    matrix: Array
    base: Floats
    change: Floats
    rows: Ints
    ahead: Ints


def examples(outlook: Outlook, count: int, most_repeats: int) -> Examples:
    """Return about `count` rows, in order of day. Each day recurs at up to `most_repeats` horizons."""
    past, ticks, target, season = outlook.past, outlook.ticks, outlook.target, outlook.season
    seasons, horizon = outlook.step.seasons, int(outlook.ahead.max())
    usable = np.arange(min(7, past // 4), past)[-count:]
    rows = np.repeat(usable, np.clip(count // len(usable), 1, min(most_repeats, horizon)))
    # The golden ratio spreads horizons evenly, and in step with no weekday.
    reach = 1 + (np.arange(len(rows)) * 0.6180339887 % 1 * horizon).astype(int)
    origins = np.maximum(0, np.searchsorted(ticks[:past], ticks[rows] - reach, "right") - 1)
    learned = len(rows)
    rows = np.append(rows, np.arange(past, len(ticks)))
    origins = np.append(origins, np.full(len(ticks) - past, past - 1))

    swing = target - running_means(target[:, None], 1.5 * seasons)[:, 0]
    slow, quick = (running_profiles(swing, season[:past], seasons, n * seasons) for n in (16, 4))
    if seasons == 1:
        slow, quick = 0 * slow, 0 * quick
    plain = target - slow[np.arange(past), season[:past]]
    levels = np.hstack([running_means(plain[:, None], n) for n in _LEVEL_HALF_LIVES])
    level = levels[:, 1:3].mean(axis=1)
    profile = slow[origins, season[rows]]
    base = level[origins] + profile

    days, year = outlook.days[rows], round((364 if outlook.step.days else YEAR) / outlook.step.span)
    then, then_origin = (np.searchsorted(ticks[:past], ticks[at] - year) for at in (rows, origins))
    has_year = (ticks[origins] >= year) & (then <= origins)
    then = np.minimum(then, origins)
    around = np.minimum(then + 3 * (outlook.step == DAILY), origins)
    angle = 2 * np.pi * days / YEAR
    numbers, usual = outlook.numbers, outlook.numbers - departures(outlook)
    ahead = np.maximum(1, ticks[rows] - ticks[origins])
    columns = [
        np.minimum(ahead, 2 * horizon),
        np.eye(seasons)[season[rows]],
        np.sin(angle),
        np.cos(angle),
        days - first_days(months_of(days)),
        days % YEAR,
        level[origins],
        profile,
        quick[origins, season[rows]] - profile,
        target[freshest(season[:past], seasons)[origins, season[rows]]] - base,
        plain[origins] - level[origins],
        levels[origins] - level[origins, None],
        has_year * (plain[then] - level[then_origin]),
        has_year * (levels[around, 1] - level[then_origin]),
        np.log1p(outlook.closures[rows]),
        outlook.flags[rows, 0],
        outlook.flags[rows, 0] * profile,
        outlook.flags_beside[:, rows, 0].T,
        outlook.flags[rows, 1:],
        numbers[rows],
        numbers[rows] - usual[origins],
    ]
    matrix = np.column_stack(columns).astype(np.float32)
    return Examples(matrix, base, target[rows[:learned]] - base[:learned], rows, ahead)
