"""How far apart a series' rows are. A day is a count from 1970-01-01."""

from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Floats, Ints

YEAR = 365.2425


class Step(NamedTuple):
    """Some months or, with none, some days."""

    months: int
    days: int

    @property
    def span(self) -> float:
        """The mean length in days."""
        return self.days + self.months * YEAR / 12

    @property
    def seasons(self) -> int:
        """The steps in the shortest cycle: a week of days, or a year of months."""
        return 12 // self.months if self.months else 7 if self.days == 1 else 1

    def ticks(self, days: Ints) -> Ints:
        """Number the days so that neighbouring steps differ by 1. The first day's may be any."""
        if self.months:
            return months_of(days) // self.months
        return (days - days[0] + self.days // 2) // self.days

    def season(self, days: Ints) -> Ints:
        return weekdays(days) if self == DAILY else self.ticks(days) % self.seasons

    def moved(self, days: Ints, counts: Ints) -> Ints:
        """Return the days some steps from the last of `days`. Month ends stay month ends."""
        if not self.months:
            return days[-1] + counts * self.days
        months = months_of(days)
        into = days[-12:] - first_days(months[-12:])
        is_end = (days[-12:] + 1 == first_days(months[-12:] + 1)).all()
        reached = months[-1] + counts * self.months
        usual = 31 if is_end else np.bincount(into).argmax()
        return np.minimum(first_days(reached) + usual, first_days(reached + 1) - 1)


DAILY = Step(0, 1)


def find_step(days: Ints) -> Step:
    """Return the step of two or more rising days. Some may be absent, or a few days late."""
    gaps, month_gaps = np.diff(days), np.diff(months_of(days))
    if month_gaps.min() > 0 and np.median(np.abs(gaps - month_gaps * YEAR / 12)) <= 3:
        months = int(np.gcd.reduce(month_gaps))
        if not (gaps == 28).all() or len(gaps) == 1:
            return Step(months if months in (3, 6, 12) else 1, 0)
    usual = int(np.sort(gaps)[(len(gaps) - 1) // 2])
    if usual in (7, 14, 28) and np.quantile(gaps, 0.2, method="higher") >= usual - 2:
        return Step(0, usual)
    return Step(0, 7) if (gaps % 7 == 0).all() else DAILY


def weekdays(days: Ints) -> Ints:
    """Monday is 0."""
    return (days + 3) % 7


def months_of(days: Ints) -> Ints:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def first_days(months: Ints) -> Ints:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def from_whole_years(lags: Array) -> Floats:
    """Return how many days each lag is from a whole number of years."""
    return np.abs(lags - np.round(lags / YEAR) * YEAR)


def written(day: int) -> str:
    return str(np.datetime64(int(day), "D"))
