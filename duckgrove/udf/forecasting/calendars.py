"""Public holidays, make-up working days and the feasts that move from year to year."""

import datetime
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import holidays
import numpy as np
from dateutil.easter import easter

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.arrays import Ints

_KEEP_LUNAR_NEW_YEAR = ("CN", "HK", "KR", "MO", "MY", "SG", "TW", "VN")


class Feast(NamedTuple):
    """A moving feast's days, and how many days before and after it trade may differ."""

    days: Ints
    before: int
    after: int


class Calendar(NamedTuple):
    """`holidays` rise, and `names` gives equal numbers to those of one name."""

    holidays: Ints
    names: Ints
    working_weekends: Ints
    feasts: list[Feast]


def load_calendar(place: str | None, first_day: int, last_day: int) -> Calendar:
    """Return the calendar of a country ('DE') or a part of one ('DE-SH'), or only the feasts."""
    first, last = (np.datetime64(day, "D").item().year for day in (first_day, last_day))
    years = range(first - 1, last + 2)
    feasts = [Feast(_days(map(easter, years)), 12, 56)]
    public = _public_holidays(place, years) if place else None
    if public is None or public.country in _KEEP_LUNAR_NEW_YEAR:
        chinese = _public_holidays("CN", years).get_named("Chinese New Year (Spring", "startswith")
        first_of_each = {day.year: day for day in sorted(chinese, reverse=True)}
        if first_of_each:
            feasts.append(Feast(_days(first_of_each.values()), 20, 24))
    if public is None:
        return Calendar(_days([]), _days([]), _days([]), feasts)
    names = np.unique([public[day] for day in sorted(public)], return_inverse=True)[1]
    return Calendar(_days(public), names, _days(public.weekend_workdays), feasts)


def _public_holidays(place: str, years: range) -> holidays.HolidayBase:
    country, _, part = place.strip().upper().partition("-")
    try:
        with warnings.catch_warnings(action="ignore"):
            return holidays.country_holidays(country, part or None, years, language="en_US")
    except (NotImplementedError, TypeError):
        if parts := holidays.list_supported_countries().get(country):
            raise unknown("region", place, [f"{country}-{name}" for name in parts]) from None
        raise GroveError(
            f"No holidays are known for country '{place}'. Give its ISO code, such as 'CN' or 'DE'."
        ) from None


def _days(dates: Iterable[datetime.date]) -> Ints:
    return np.array(sorted(dates), "datetime64[D]").astype(np.int64)
