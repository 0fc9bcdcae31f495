import re
from pathlib import Path

import duckdb
import holidays
import numpy as np
import pandas as pd
import pytest

from duckgrove.udf.forecasting.request import METHODS, ForecastOptions


def series(values, frequency="D", start="2024-01-01"):
    return pd.DataFrame(
        {"day": pd.date_range(start, periods=len(values), freq=frequency), "value": values}
    )


def dates(result):
    return result.day.astype(str).tolist()


def noise(count, mean=100):
    return np.random.default_rng(0).normal(mean, 3, count)


def test_same_weekday_by_hand(run):
    # The second Wednesday was closed, so the first stands in.
    days = series(np.arange(1.0, 15)).drop(index=9)
    made = run(days, "horizon := 8, options := {method: 'same_weekday'}")
    assert made.forecast.tolist() == pytest.approx([8, 9, 3, 11, 12, 13, 14, 8])


@pytest.mark.parametrize(
    ("frequency", "expected"),
    [
        ("D", ["2024-01-13", "2024-01-14"]),
        ("W-MON", ["2024-03-25", "2024-04-01"]),
        ("MS", ["2025-01-01", "2025-02-01"]),
        ("ME", ["2025-01-31", "2025-02-28"]),
        ("QS", ["2027-01-01", "2027-04-01"]),
        ("YS", ["2036-01-01", "2037-01-01"]),
    ],
)
def test_the_step_and_a_trend_carry_on(run, frequency, expected):
    made = run(series(100 + 5 * np.arange(12), frequency).drop(index=4), "horizon := 2")
    assert dates(made) == expected
    assert made.forecast.tolist() == pytest.approx([160, 165], rel=0.04)


def test_months_keep_their_seasons(run):
    values = 100 + 30 * np.sin(np.arange(60) * np.pi / 6)
    made = run(series(values[:48] + noise(48, 0), "MS"), "horizon := 12")
    assert made.forecast.tolist() == pytest.approx(values[48:], abs=8)


def test_closed_days_are_neither_zeros_nor_forecast(run):
    days = series(noise(80), "B").drop(index=range(40, 60))
    made = run(days)
    assert made.day.dt.day_of_week.tolist() == [0, 1, 2, 3, 4] * 2
    assert made.forecast.between(95, 105).all()
    assert dates(run(days, "horizon := 1")) == ["2024-04-22"]


def test_a_row_before_a_long_gap_is_not_yesterday(run):
    old = series(noise(16, 300))
    new = series(noise(5), start="2024-02-23")
    joined = series([*old.value, *new.value])
    assert run(pd.concat([old, new])).forecast.mean() < run(joined).forecast.mean()


def test_future_rows_choose_the_days_and_the_known_columns(run, shop):
    days = shop().drop(index=147)
    truth = days.value.tail(4).to_numpy(copy=True)
    days.loc[145:, ["value", "visits"]] = np.nan
    days.loc[149, "warmth"] = np.nan
    made = run(days)
    assert dates(made) == ["2024-05-25", "2024-05-26", "2024-05-28", "2024-05-29"]
    told, blind = (np.abs(m.forecast - truth)[:3].sum() for m in (made, run(days, "known := []")))
    assert told < blind / 2
    assert made.note.fillna("").tolist() == ["", "", "", "assumed the seasonal normal of warmth"]


def test_a_category_is_learned_and_an_unseen_one_does_no_harm(run):
    sky = np.random.default_rng(1).choice(["晴", "rain, heavy", "fog"], 100).tolist()
    values = noise(100) + 40 * np.equal(sky, "晴")
    made = run(series([*values, None, None, None]).assign(sky=[*sky, "晴", "fog", "hail"]))
    assert made.forecast[:2].tolist() == pytest.approx([140, 100], rel=0.05)
    assert 95 < made.forecast[2] < 145


def test_a_known_value_far_beyond_the_history_is_not_extrapolated(run, shop):
    days = shop()[["day", "value", "warmth"]]
    days.loc[149, ["value", "warmth"]] = np.nan, 9_999
    assert run(days).forecast[0] < 1.5 * days.value.max()


@pytest.fixture
def canteen():
    """Generated: busy on China's working days, make-up days included, up to 26 September 2024."""
    days = pd.date_range("2023-01-01", "2024-09-26")
    china = holidays.country_holidays("CN", years=[2023, 2024])
    is_working = np.array([china.is_working_day(day) for day in days])
    return pd.DataFrame({"day": days, "value": noise(len(days)) + 200 * is_working})


def test_a_country_brings_holidays_and_make_up_days(run, canteen):
    made = run(canteen, "horizon := 17, options := {country: 'CN'}")
    busy = ["09-27", "09-29", "09-30", "10-08", "10-09", "10-10", "10-11", "10-12"]
    expected = np.where(made.day.dt.strftime("%m-%d").isin(busy), 300, 100)
    assert made.forecast.tolist() == pytest.approx(expected, rel=0.1)
    working = run(canteen[canteen.value > 200], "horizon := 17, options := {country: 'cn'}")
    assert working.day.dt.strftime("%m-%d").tolist() == busy


def test_the_users_calendar_overrides_the_country(run, canteen):
    future = series([np.nan] * 14, start="2024-09-27")
    days = pd.concat([canteen, future], ignore_index=True)
    days["is_holiday"] = days.day.astype(str).map({"2024-10-02": False, "2024-10-09": True})
    made = run(days.astype({"is_holiday": "boolean"}), "options := {country: 'CN'}")
    said = made.set_index("day").forecast
    assert said["2024-10-02"] > 250 and said["2024-10-09"] < 150 and said["2024-10-03"] < 150
    assert made.note.isna().all()


@pytest.mark.parametrize("slip", [1e7, 400, -300])
@pytest.mark.parametrize("place", [60, -1])
def test_one_slip_or_refund_barely_moves_a_forecast(run, slip, place):
    values = noise(120)
    values[place] = slip
    assert run(series(values)).forecast.between(92, 108).all()


def test_only_a_series_that_has_been_negative_goes_below_zero(run):
    assert run(series(noise(60, -50))).upper.max() < -40
    assert run(series(np.random.default_rng(0).poisson(0.3, 60))).lower.min() == 0


@pytest.mark.parametrize("method", METHODS)
def test_flat_and_short_histories(run, method):
    options = f"options := {{method: '{method}', max_trees: 30}}"
    flat = run(series([5.0] * 30), options)
    assert flat[["forecast", "lower", "upper"]].to_numpy() == pytest.approx(5)
    short = run(series([10, 12, 11]), options)
    assert set(short.method) == {"same_weekday" if method == "same_weekday" else "gaussian_process"}
    assert short.forecast.between(9.9, 12.1).all() and (short.lower < short.upper).all()


def test_a_series_that_cannot_be_forecast_gets_a_status(run):
    good = series(noise(40))
    parts = [good, good.head(1), good.assign(value=np.nan), pd.concat([good, good.tail(2)])]
    made = run(pd.concat(p.assign(shop=n) for n, p in enumerate(parts)), "group_by := ['shop']")
    assert made.shop.tolist() == [0] * 14 + [1, 2, 3]
    causes = ["ok", "too few rows", "no values", "duplicate days, first 2024-02-08"]
    assert made.status.str.split(":").str[0].tolist()[13:] == causes


def test_any_names_work_and_the_two_results_line_up(db):
    db.execute("""
        create table r as
        select if(n % 2 = 0, 'O''Neil', null) as "门 店", (date '2024-01-01' + (n // 2)::int)::varchar as "日""期",
            (n % 7)::decimal(9, 2) as "金额(元)"
        from range(60) as numbers(n)
    """)
    arguments = """'r', '日"期', '金额(元)', horizon := 2, group_by := ['门 店']"""
    both = db.sql(f"from forecast({arguments}) union all by name from backtest({arguments})")
    assert both.columns[:6] == ["门 店", '日"期', "forecast", "lower", "upper", "method"]
    assert both.columns[-2:] == ["origin", "actual"] and str(both.types[1]) == "DATE"
    assert {row[0] for row in both.fetchall()} == {"O'Neil", None} and len(both) == 20


def test_a_zoned_time_falls_on_the_sessions_day(db):
    db.execute("set timezone = 'Asia/Shanghai'")
    days = "(select timestamptz ''2024-01-01'' + to_days(n) as day, 1 as value from range(9) t(n))"
    [(day,)] = db.sql(f"select day::varchar from forecast('{days}', 'day', 'value', 1)").fetchall()
    assert day == "2024-01-10"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("forecast('t', 'day', 'value', horizon := 0)", "`horizon` must be a whole number from 1"),
        ("forecast('t', 'dya', 'value')", "Did you mean 'day'"),
        ("forecast('t', 'day', 'value', known := ['nmae'])", "Did you mean 'name'"),
        ("forecast('t', 'day', 'value', group_by := ['nmae'])", "Did you mean 'name'"),
        ("forecast('t', 'name', 'value')", "must hold dates .* '01/02/19'"),
        ("forecast('t', 'day', 'name')", "'name' must hold numbers"),
        ("forecast('t', 'day', 'value', known := ['Value'])", "can be only one of"),
        ("forecast('t', 'day', 'value', group_by := ['method'])", "'method' of its own"),
        ("forecast('t', 'day', 'value', options := {method: 'rigde'})", "Did you mean 'ridge'"),
        ("forecast('t', 'day', 'value', options := {country: 'China'})", "such as 'CN'"),
        ("forecast('t', 'day', 'value', options := {country: 'DE-SHH'})", "Did you mean 'DE-SH'"),
        ("forecast('t', 'day', 'value', options := {coverage: 80})", "'coverage' cannot be 80"),
        ("forecast('(from t where false)', 'day', 'value')", "has no rows"),
        ("backtest('t', 'day', 'value', origins := 0)", "`origins` must be a whole number"),
        ("backtest('t', 'day', 'value', origins := ['soon'])", "list of dates"),
    ],
)
def test_bad_input_names_its_cause(db, call, message):
    db.execute("create table t as select date '2024-01-01' as day, 1 as value, '01/02/19' as name")
    with pytest.raises(duckdb.Error, match=f"GroveError: .*{message}"):
        db.sql(f"from {call}").fetchall()


def test_every_method_and_option_is_documented():
    page = (Path(__file__).parents[2] / "docs/forecasting.md").read_text(encoding="utf-8")
    assert {*METHODS, *ForecastOptions.model_fields} <= set(re.findall(r"`(\w+)`", page))


@pytest.mark.parametrize("factor", [0.6, 2])
@pytest.mark.parametrize(("days_ago", "is_followed"), [(2, False), (7, True)])
def test_a_week_at_a_new_level_is_followed_and_two_days_are_not(run, factor, days_ago, is_followed):
    values = noise(400)
    values[-days_ago:] *= factor
    made = run(series(values), "horizon := 14")
    assert made.forecast.mean() == pytest.approx(100 * factor if is_followed else 100, rel=0.08)
