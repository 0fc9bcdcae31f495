"""What is known of one series at one origin. Every method sees this and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Flags, Floats, Ints
from duckgrove.udf.forecasting.calendars import Calendar
from duckgrove.udf.forecasting.known import Known, encode
from duckgrove.udf.forecasting.steps import DAILY, YEAR, Step, weekdays

HOLIDAY = "is_holiday"
_MOST_ROWS = 1_900
_WEDNESDAY = 2


class Series(NamedTuple):
    """Rising days, their values, and days by known columns. NaN is missing."""

    days: Ints
    values: Floats
    known: Floats


@dataclass(frozen=True)
class Outlook:
    """Arrays have a row for each day of the history, then for each day to forecast.

    `target` covers only the history, on the scale that methods work on. `flags` and `numbers`
    have a column each; the first flag marks holidays. `flags_beside` holds the flags of the step
    before and of the step after, and `closures` the unusually closed days on either side.
    """

    step: Step
    calendar: Calendar
    days: Ints
    ticks: Ints
    season: Ints
    target: Floats
    unit: float
    is_signed: bool
    flags: Floats
    flags_beside: Floats
    numbers: Floats
    closures: Floats
    notes: list[str | None]

    @property
    def past(self) -> int:
        return len(self.target)

    @property
    def ahead(self) -> Ints:
        """The steps from the last value to each day to forecast."""
        return np.maximum(1, self.ticks[self.past :] - self.ticks[self.past - 1])

    def amounts(self, scaled: Floats) -> Floats:
        """Undo the target's scale. Only a series that has been below zero can go there."""
        amounts = self.unit * np.where(scaled > 0, np.expm1(scaled.clip(0, 50)), scaled)
        return amounts if self.is_signed else amounts.clip(0)


class Forecast(NamedTuple):
    """A method's answer for an outlook's future days, on the target's scale."""

    middle: Floats
    lower: Floats
    upper: Floats
    method: str


def look_out(
    series: Series, past: int, step: Step, columns: Sequence[Known], calendar: Calendar
) -> Outlook:
    """Return the outlook from a series' first `past` rows to the rest, whose values go unread."""
    valued = np.flatnonzero(~np.isnan(series.values[:past]))[-_MOST_ROWS:]
    # A stray date must not stretch the tables that have a row for each step.
    valued = valued[series.days[valued] >= series.days[valued[-1]] - 2 * _MOST_ROWS * step.span]
    rows = np.concatenate([valued, np.arange(past, len(series.days))])
    days, values, count = series.days[rows], _without_slips(series.values[valued]), len(valued)
    unit = float(np.abs(values[-max(2, round(YEAR / step.span)) :]).mean())
    unit = unit or float(np.abs(values).mean()) or 1.0

    public = _public(days, step, calendar)
    holiday, flags, numbers = public, [], []
    assumed: list[list[str]] = [[] for _ in days[count:]]
    for column, cells in zip(columns, series.known[rows].T, strict=True):
        is_missing = np.isnan(cells)
        is_holidays = column.name.lower() == HOLIDAY and step == DAILY and not column.is_category
        if is_holidays and calendar.holidays.size:
            holiday = np.where(is_missing, public, cells != 0)
            continue
        own_flags, own_numbers = encode(column, cells, days, count)
        if is_holidays and own_flags:
            holiday = own_flags.pop()
        flags += own_flags
        numbers += own_numbers
        if not is_missing[:count].all():
            for place in np.flatnonzero(is_missing[count:]):
                assumed[place].append(column.name)

    ticks, season = step.ticks(days), step.season(days)
    ticks -= ticks[0]
    closures = np.zeros((len(days), 2))
    if step == DAILY:
        is_made_up = np.isin(days, calendar.working_weekends) & (holiday == 0)
        season = np.where(is_made_up, _WEDNESDAY, season)
        flags += [is_made_up.astype(float)] * bool(calendar.working_weekends.size)
        closures = _closures(series.days[valued[0] :], days, open_weekdays(series.days[:past]))
    all_flags = np.column_stack([holiday, *flags])
    by_tick = np.zeros((ticks[-1] + 3, all_flags.shape[1]))
    if step == DAILY:
        by_tick[:, 0] = _public(np.arange(days[0] - 1, days[-1] + 2), step, calendar)
    by_tick[ticks + 1] = all_flags
    return Outlook(
        step,
        calendar,
        days,
        ticks,
        season,
        # A logarithm that is gentle near zero, and a straight line for refunds.
        np.where(values > 0, np.log1p(values.clip(0) / unit), values / unit),
        unit,
        bool(values.min() < 0),
        all_flags,
        np.stack([by_tick[ticks], by_tick[ticks + 2]]),
        np.column_stack(numbers) if numbers else np.empty((len(days), 0)),
        closures,
        [f"assumed the seasonal normal of {', '.join(n)}" if n else None for n in assumed],
    )


def coming_days(days: Ints, step: Step, horizon: int, calendar: Calendar) -> Ints:
    """Return the next `horizon` steps, less the kinds of day on which the series stays closed."""
    if step != DAILY:
        return step.moved(days, np.arange(1, horizon + 1))
    coming = days[-1] + np.arange(1, horizon + 32)
    lately = days[days > days[-1] - 84]
    is_open = open_weekdays(lately if len(lately) >= 10 else days, 0.15)[weekdays(coming)]
    if _share_open(calendar.working_weekends, days) > 0.25:
        is_open |= np.isin(coming, calendar.working_weekends)
    if _share_open(calendar.holidays, days) <= 0.25:
        is_open &= ~np.isin(coming, calendar.holidays)
    # A short horizon may hold no open day, and then the first one is the answer.
    return coming[is_open][: max(1, is_open[:horizon].sum())]


def open_weekdays(days: Ints, share: float = 0.5) -> Flags:
    """Return which weekdays were open in the last year, at least `share` as often as the most."""
    days = days[days > days[-1] - 364]
    chances = np.bincount(weekdays(np.arange(days[0], days[-1] + 1)), minlength=7)
    rates = np.bincount(weekdays(days), minlength=7) / np.maximum(chances, 1)
    # One absence shows no habit, and neither do a few scattered days.
    return (rates >= share * rates.max()) | (chances < 2) | (len(days) < 8)


def _share_open(special: Ints, days: Ints) -> float:
    """Return the share of the last two years' special days that have a row, or NaN if too few."""
    met = special[(special >= max(days[0], days[-1] - 730)) & (special <= days[-1])]
    return float(np.isin(met, days).mean()) if len(met) >= 2 else np.nan


def _without_slips(values: Floats) -> Floats:
    """Rein in one or two amounts that dwarf all the others, as a card number keyed as a price does."""
    sizes = np.sort(np.abs(values[values != 0]))
    return values.clip(-5 * sizes[-3], 5 * sizes[-3]) if len(sizes) >= 10 else values


def _public(days: Ints, step: Step, calendar: Calendar) -> Floats:
    """Count the public holidays in the step that starts on each day."""
    starts = np.searchsorted(calendar.holidays, [days, days + round(step.span)])
    return (starts[1] - starts[0]) / np.sqrt(step.span)


def _closures(open_days: Ints, days: Ints, is_usual: Flags) -> Floats:
    """Count the usually open days that were skipped just before each day, and just after it."""
    dates = open_days.astype("datetime64[D]")
    skipped = np.busday_count(dates[:-1] + 1, dates[1:], weekmask=is_usual.tolist())
    padded, places = np.pad(skipped, 1), np.searchsorted(open_days, days)
    return np.column_stack([padded[places], padded[places + 1]]).astype(float)
