"""Whole builds of small generated histories, from files to the purchase plan."""

import random
from datetime import timedelta
from decimal import Decimal

import pytest

from tests.revenue.histories import LAST, csv, days

ORIGIN = LAST - timedelta(14)


def canteen(changed_after):
    """Files whose revenue and stock differ after a day, and whose visits differ on every day."""
    noise = random.Random(0)
    is_changed = changed_after < LAST
    sales, stock, calendar = [], [], []
    for day in days(56):
        for outlet in ("north", "south"):
            revenue = 2 * noise.randint(50, 60) + 20 * day.weekday()
            revenue *= 9 if day > changed_after else 1
            payments = [(revenue // 2, "f")] * 2 if is_changed else [(revenue, "m")]
            sales += [(day, amount, outlet, gender) for amount, gender in payments]
            stock.append((day, "meat", revenue / 4 * (2 if day > changed_after else 1), outlet))
        calendar.append((day, day.day * (3 if is_changed else 1) + is_changed * day.weekday()))
    return {
        "raw/sales.csv": csv("paid_at,amount,outlet,gender", sales),
        "raw/stock_issues.csv": csv("day,category,amount,outlet", stock),
        "raw/calendar.csv": csv("day,trays_washed", calendar),
        "raw/weather.csv": csv("day,high", [(day, day.day % 9) for day in days(56)]),
    }


def test_nothing_after_an_origin_and_no_same_day_column_moves_its_forecast(build_project):
    def forecasts(db, table, condition="true"):
        columns = "outlet, day, forecast, lower, upper"
        return db.sql(f"select {columns} from results.{table} where {condition}").fetchall()

    settings = "[revenue]\nbacktest_origins = 1\n"
    db = build_project(canteen(LAST) | {"duckgrove.toml": settings}, "revenue_backtest")
    before = forecasts(db, "revenue_backtest", f"origin = '{ORIGIN}'")
    assert len(before) == 28

    db = build_project(canteen(ORIGIN), "revenue_backtest")
    assert forecasts(db, "revenue_backtest") == before
    assert db.sql("select min(actual) from results.revenue_backtest").fetchall() >= [(900,)]

    # With the clock put back, the published forecast is the backtest's.
    db = build_project({"duckgrove.toml": f"{settings}as_of = {ORIGIN}"}, "purchase_plan")
    assert forecasts(db, "revenue_forecast") == before
    assert db.sql("select distinct share from results.purchase_plan").fetchall() == [(0.25,)]


def test_the_plan_and_its_backtest_by_hand(build_project):
    # Each week takes 600 and is closed on Sunday, when 60 of rice arrives for no named outlet.
    opens = [day for day in days(42) if day.weekday() < 6]
    stock = [(day, "meat", 30 if day > ORIGIN else 20) for day in opens]
    stock += [(day, "grain", 60) for day in days(42) if day.weekday() == 6]
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount", [(day, 100) for day in opens]),
            "raw/stock_issues.csv": csv("day,category,amount", stock),
            "duckgrove.toml": f"[revenue]\nas_of = {LAST}\nbacktest_origins = 1",
        },
        ["purchase_plan", "purchase_backtest"],
    )
    assert db.sql(
        "select category, share, amount, count(*) from results.purchase_plan"
        " group by all order by all"
    ).fetchall() == [("grain_and_oil", 0.1, 10, 12), ("meat", 0.25, 25, 12)]
    assert db.sql(
        "select distinct wape, shortfall, surplus, days_covered, cases"
        " from results.purchase_backtest where category = 'meat'"
    ).fetchall() == [pytest.approx((1 / 3, 1 / 3, 0, 0, 12))]


def test_a_week_of_history_with_refunds_and_a_new_outlet(build_project):
    sales = [(day, 100 + day.day, "old") for day in days(7)]
    sales += [(LAST - timedelta(3), -30, "old"), (LAST, 50, "new")]
    db = build_project({"raw/sales.csv": csv("paid_at,amount,outlet", sales)})
    assert db.sql(
        "select outlet, status, forecast_days, note like '%too few rows%'"
        " from results.revenue_outlets"
    ).fetchall() == [("new", "not forecast", 0, True), ("old", "forecast", 14, False)]
    [(least, most)] = db.sql(
        "select min(forecast), max(forecast) from results.revenue_forecast"
    ).fetchall()
    assert Decimal(85) < least <= most < Decimal(125)


def test_no_forecast_when_every_outlet_is_dormant(build_project):
    db = build_project(
        {
            "raw/sales.csv": csv("paid_at,amount", [(day, 9) for day in days(70)]),
            "raw/stock_issues.csv": f"day,category,amount\n{LAST},meat,3\n",
            "duckgrove.toml": f"[revenue]\nas_of = {LAST + timedelta(28)}",
        }
    )
    assert db.sql("select status from results.revenue_outlets").fetchall() == [("dormant",)]
    assert db.sql("from results.revenue_forecast").fetchall() == []
