"""Three generated years of a campus's canteens."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FIRST_DAY = np.datetime64("2024-01-01")
LAST_DAY = np.datetime64("2026-12-31")

# Planted truths. Each effect multiplies the number of visits.
WEEKDAY_EFFECT = (1.0, 1.05, 1.05, 1.0, 0.9, 0.65, 0.75)  # Monday first.
WET_EFFECT = 0.8
HOLIDAY_EFFECT = 0.5
YEARLY_GROWTH = 1.04
DAILY_VISITS = {"North Canteen": 130, "South Canteen": 80, "Lakeside Cafe": 40}
FEMALE_SHARE = {"North Canteen": 0.35, "South Canteen": 0.6, "Lakeside Cafe": 0.5}
SHUT_ON_SUNDAYS = "South Canteen"
DORMANT_OUTLET = "Lakeside Cafe"
DORMANT_FROM = np.datetime64("2026-04-01")
REFUND_SHARE = 0.003
# The value of stock issued, as a share of the outlet's revenue that day.
STOCK_SHARE = {
    "蔬菜": 0.09,
    "副食": 0.04,
    "蛋类": 0.03,
    "肉类": 0.15,
    "海鲜": 0.04,
    "豆制品": 0.02,
    "粮油": 0.08,
    "调料": 0.02,
    "饮料": 0.02,
    "水果": 0.01,
}

_CARDS_PER_GENDER = 1500
_WEATHER_DAYS_AHEAD = 7
_CALENDAR_DAYS_AHEAD = 60
# Spans of month * 100 + day, the same each year.
_HOLIDAYS = ((101, 101), (404, 406), (501, 505), (610, 610), (917, 917), (1001, 1007))
_CLOSURES = ((125, 215), (801, 814))

Days = NDArray[np.datetime64]
Flags = NDArray[np.bool_]


def generate(seed: int, scale: float = 1.0) -> dict[str, pa.Table]:
    """Return the rows of each source; `scale` multiplies the number of visits."""
    random = np.random.default_rng(seed)
    days = np.arange(FIRST_DAY, LAST_DAY + 1 + _CALENDAR_DAYS_AHEAD)
    weekday = (days.astype(np.int64) + 3) % 7
    is_holiday, is_closed = _within(days, _HOLIDAYS), _within(days, _CLOSURES)
    is_wet = random.random(days.size) < 0.2
    demand = (
        np.take(WEEKDAY_EFFECT, weekday)
        * np.where(is_wet, WET_EFFECT, 1)
        * np.where(is_holiday, HOLIDAY_EFFECT, 1)
        * YEARLY_GROWTH ** (np.arange(days.size) / 365)
    )

    sales, stock = [], []
    for outlet, usual_visits in DAILY_VISITS.items():
        is_open = ~is_closed & (days <= LAST_DAY)
        if outlet == SHUT_ON_SUNDAYS:
            is_open &= weekday != 6
        if outlet == DORMANT_OUTLET:
            is_open &= days < DORMANT_FROM
        visits = np.maximum(random.poisson(usual_visits * scale * demand[is_open]), 1)
        payments = _payments(random, outlet, np.repeat(days[is_open], visits))
        revenue = np.add.reduceat(payments["amount"].to_numpy(), np.cumsum(visits) - visits)
        sales.append(payments)
        stock.append(_stock_issues(random, outlet, days[is_open], revenue))

    is_forecast = days <= LAST_DAY + _WEATHER_DAYS_AHEAD
    return {
        "sales": pa.concat_tables(sales),
        "weather": _weather(random, days[is_forecast], is_wet[is_forecast]),
        "stock_issues": pa.concat_tables(stock),
        "calendar": _calendar(days, is_holiday, is_closed, sundays=days[weekday == 6]),
    }


def _within(days: Days, spans: tuple[tuple[int, int], ...]) -> Flags:
    months = days.astype("datetime64[M]")
    stamp = (months.astype(np.int64) % 12 + 1) * 100 + (days - months).astype(np.int64) + 1
    return np.logical_or.reduce([(first <= stamp) & (stamp <= last) for first, last in spans])


def _payments(random: np.random.Generator, outlet: str, days: Days) -> pa.Table:
    count = days.size
    meal = random.choice(3, count, p=(0.2, 0.45, 0.35))
    second = np.take((7, 11, 17), meal) * 3600 + random.integers(0, 7200, count)
    amount = np.round(np.take((5.0, 13.0, 11.0), meal) * random.lognormal(0, 0.25, count), 1)
    is_female = random.random(count) < FEMALE_SHARE[outlet]
    return pa.table(
        {
            "paid_at": days + second.astype("timedelta64[s]"),
            "amount": np.where(random.random(count) < REFUND_SHARE, -amount, amount),
            "outlet": pa.repeat(outlet, count),
            "card_id": 100_000 + 2 * random.integers(0, _CARDS_PER_GENDER, count) + is_female,
            "gender": pa.array(["男", "女"]).take(is_female.astype(np.int8)),
        }
    )


def _stock_issues(
    random: np.random.Generator, outlet: str, days: Days, revenue: NDArray[np.float64]
) -> pa.Table:
    amount = np.outer(revenue, list(STOCK_SHARE.values())).ravel()
    return pa.table(
        {
            "day": np.repeat(days, len(STOCK_SHARE)),
            "category": np.tile(list(STOCK_SHARE), days.size),
            "amount": np.round(amount * random.normal(1, 0.12, amount.size), 2),
            "outlet": pa.repeat(outlet, amount.size),
        }
    )


def _weather(random: np.random.Generator, days: Days, is_wet: Flags) -> pa.Table:
    season = -np.cos(2 * np.pi * (np.arange(days.size) - 20) / 365.25)
    high = np.round(15 + 14 * season + random.normal(0, 3, days.size)).astype(np.int64)
    dry = random.choice(["晴", "多云", "阴"], days.size, p=(0.5, 0.4, 0.1))
    return pa.table(
        {
            "day": days,
            "condition": np.where(is_wet, np.where(high > 2, "小雨", "小雪"), dry),
            "high": high,
            "low": high - random.integers(4, 11, days.size),
        }
    )


def _calendar(days: Days, is_holiday: Flags, is_closed: Flags, sundays: Days) -> pa.Table:
    campus = pa.table({"day": days, "is_holiday": is_holiday, "is_open": ~is_closed})
    shut = pa.table(
        {
            "day": sundays,
            "outlet": pa.repeat(SHUT_ON_SUNDAYS, sundays.size),
            "is_open": pa.repeat(False, sundays.size),
        }
    )
    return pa.concat_tables([campus, shut], promote_options="default")
