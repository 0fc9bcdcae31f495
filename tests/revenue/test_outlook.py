"""Which days are forecast, and from what: small generated histories."""

from datetime import date, timedelta

import holidays
import pytest

from tests.revenue.histories import LAST, csv, days


def test_closures_come_from_the_calendar_and_from_habits(build_project):
    holidays = [date(2026, 5, 1), date(2026, 10, 1), date(2026, 10, 2), date(2026, 12, 22)]
    opens = {
        "office": lambda day: day.weekday() < 5 and day not in holidays,
        "bakery": lambda day: (day.month, day.day) != (12, 25),
        "new sundays": lambda day: day.weekday() < 6 or day > date(2026, 12, 10),
        "back from a break": lambda day: not date(2026, 11, 16) <= day <= date(2026, 12, 18),
        "gone": lambda day: day < date(2026, 11, 1),
        "on vacation": lambda day: day < date(2026, 11, 1),
        "reopening": lambda day: day < date(2026, 11, 1),
    }
    calendar = [
        *((day, "", "yes", "") for day in holidays),
        *((day, "on vacation", "", "no") for day in days(50)),
        (date(2026, 12, 23), "bakery", "", "no"),
        (date(2026, 12, 26), "office", "", "yes"),
        (date(2026, 12, 27), "reopening", "", "yes"),
        (date(2026, 12, 21), "", "", "yes"),
    ]
    sales = [(day, 9, name) for name, is_open in opens.items() for day in days(800) if is_open(day)]
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount,outlet", sales),
            "raw/calendar.csv": csv("day,outlet,is_holiday,is_open", calendar),
            "duckgrove.toml": "[revenue]\nhorizon_days = 7",
        },
        ["revenue_closed_days", "revenue_series"],
    )
    assert db.sql(
        "select outlet, day(day), reason from results.revenue_closed_days"
    ).fetchall() == [
        ("bakery", 23, "closed in the calendar"),
        ("bakery", 25, "closed on this date in past years"),
        ("office", 22, "usually closed on holidays"),
        ("office", 27, "weekly closing day"),
    ]
    coming = "select outlet, count(*) from staging.revenue_series where revenue is null group by 1"
    expected = dict.fromkeys(opens.keys() - {"gone"}, 7) | {"bakery": 5, "office": 5}
    assert dict(db.sql(coming).fetchall()) == expected


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (date(2024, 12, 27), [30, 31, 2, 3, 6, 7, 8, 9, 10]),
        # Sunday 28 September makes up for the first eight days of October.
        (date(2025, 9, 26), [28, 29, 30, 9, 10]),
    ],
)
def test_an_office_follows_its_countrys_calendar(build_project, last, expected):
    china = holidays.country_holidays("CN")
    sales = [(day, 9) for day in days(400, last) if china.is_working_day(day)]
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount", sales),
            "duckgrove.toml": "[revenue]\ncountry = 'CN'",
        },
        "revenue_outlook",
    )
    opens = "select day(day) from staging.revenue_outlook where closed_because is null order by day"
    assert [day for (day,) in db.sql(opens).fetchall()] == expected


def test_one_outlets_early_export_and_monthly_totals_leave_the_others_alone(build_project):
    sales = [
        (f"{day} {time}", amount, outlet)
        for outlet, amount in [("large", 100), ("early", 1)]
        for day in days(30)
        for time in (["09:00"] if (outlet, day) == ("early", LAST) else ["09:00", "18:00"])
    ]
    sales += [(f"2026-{month:02}-01 00:00", 900, "monthly") for month in range(6, 13)]
    db = build_project({"raw/sales.csv": csv("paid_at,amount,outlet", sales)}, "revenue_activity")
    assert db.sql(
        "select outlet, is_partial, size_rank from staging.revenue_activity order by outlet"
    ).fetchall() == [("early", True, 2), ("large", False, 1), ("monthly", False, None)]


@pytest.mark.parametrize(
    ("times", "last_times", "setting", "is_partial"),
    [
        (["08:00", "12:00", "18:00"], ["08:00", "12:00"], "auto", True),
        (["08:00", "12:00", "13:00", "18:00"], ["08:00", "18:05"], "auto", False),
        (["00:00"] * 4, ["00:00"] * 2, "auto", True),
        (["00:00"] * 4, ["00:00"] * 2, "complete", False),
    ],
)
def test_a_half_exported_day_is_not_learned_from(
    build_project, times, last_times, setting, is_partial
):
    sales = [
        (f"{day} {time}", 10) for day in days(30) for time in (last_times if day == LAST else times)
    ]
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount", sales),
            "duckgrove.toml": f"[revenue]\nlast_day = '{setting}'",
        },
        ["revenue_series", "revenue_partial_last_day"],
    )
    assert db.sql(
        "select max(day) filter (revenue is not null), max(day) from staging.revenue_series"
    ).fetchall() == [(LAST - timedelta(is_partial), LAST + timedelta(14))]
    assert len(db.sql("from checks.revenue_partial_last_day").fetchall()) == is_partial


def test_only_columns_known_in_advance_reach_the_forecast(build_project):
    tomorrow = LAST + timedelta(1)
    calendar = [(day, day.day, day.day + 1, "", "term", 1) for day in days(20)]
    calendar += [(tomorrow, 40, "", 1, "exams", 1)]
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount", [(day, 9) for day in days(20)]),
            "raw/calendar.csv": csv("day,booked,counted,fair,note,skipped", calendar),
            "raw/weather.csv": f"day,condition,high\n{LAST},多云/小雨,7℃/-7℃\n{tomorrow},Snow,1\n",
            "duckgrove.toml": "[revenue]\nignore_attributes = ['Skipped', 'low']",
        },
        "revenue_series",
    )
    series = db.sql(f"from staging.revenue_series where day in ('{LAST}', '{tomorrow}')")
    assert series.columns[2:5] == ["revenue", "is_wet", "high"]
    assert [row[2:] for row in series.order("day").fetchall()] == [
        (9, False, 7, 20, None, 0, 0),
        (None, True, 1, 40, None, 1, 1),
    ]
