"""The mart gives back what was planted in the generated sample."""

import numpy as np
import pytest

from duckgrove.pipelines.sample import revenue as planted


def test_weekday_weather_and_holiday_effects(sample):
    rows = sample.sql(
        "select ln(visits), weekday, condition in ('小雨', '小雪'), is_holiday"
        " from marts.daily_revenue where outlet = 'North Canteen'"
    ).fetchall()
    log_visits, weekday, is_wet, is_holiday = np.array(rows, dtype=float).T
    design = np.column_stack([np.eye(7)[weekday.astype(int) - 1], is_wet, is_holiday])
    effects = np.exp(np.linalg.lstsq(design, log_visits, rcond=None)[0])
    assert effects[:7] / effects[0] == pytest.approx(planted.WEEKDAY_EFFECT, abs=0.04)
    assert effects[7:] == pytest.approx([planted.WET_EFFECT, planted.HOLIDAY_EFFECT], abs=0.03)


def test_gender_and_stock_shares(sample):
    female = sample.sql(
        "select outlet, sum(female_visits) / sum(visits) from marts.daily_revenue group by outlet"
    ).fetchall()
    assert dict(female) == pytest.approx(planted.FEMALE_SHARE, abs=0.01)
    shares = sample.sql(
        "select sum(columns('^stock_')) / sum(revenue) from marts.daily_revenue"
    ).fetchall()[0]
    expected = list(planted.STOCK_SHARE.values())
    assert shares == pytest.approx([*expected, 0, sum(expected)], rel=0.02)


def test_closed_days_have_no_row(sample):
    assert sample.sql(
        f"""
        select
            count(*) filter (outlet = '{planted.SHUT_ON_SUNDAYS}' and weekday = 7),
            count(*) filter (strftime(day, '%m-%d') = '02-01'),
            max(day) filter (outlet = '{planted.DORMANT_OUTLET}') + 1,
            max(day),
        from marts.daily_revenue
        """
    ).fetchall() == [(0, 0, planted.DORMANT_FROM.item(), planted.LAST_DAY.item())]


def test_the_seed_decides_the_rows():
    assert planted.generate(1, 0.01) == planted.generate(1, 0.01) != planted.generate(2, 0.01)


def test_the_forecast_follows_the_calendar_and_says_what_it_assumed(sample):
    assert sample.sql(
        """
        select
            outlet,
            count(*),
            arg_min(day, forecast)::text,
            min(day) filter (is_weather_assumed)::text,
            bool_and(lower < forecast and forecast < upper),
        from results.revenue_forecast
        group by outlet
        order by outlet
        """
    ).fetchall() == [
        ("North Canteen", 14, "2027-01-01", "2027-01-08", True),
        (planted.SHUT_ON_SUNDAYS, 12, "2027-01-01", "2027-01-08", True),
    ]


def test_the_comparison_has_six_models_under_both_protocols(sample):
    rows = sample.sql("select protocol, model, wape from results.revenue_model_comparison")
    wape = {(protocol, model): score for protocol, model, score in rows.fetchall()}
    assert len(wape) == 12
    for model in ("blend", "tuned_forest", "ridge", "svm", "xgboost"):
        # Knowing the day's visits flatters every model.
        assert wape["paper", model] < wape["ours", model] < wape["ours", "same_weekday"]
    backtest = sample.sql("from results.revenue_backtest where outlet = 'North Canteen'").df()
    error = (backtest.forecast - backtest.actual).abs().sum() / backtest.actual.sum()
    assert wape["ours", "blend"] == pytest.approx(error, abs=1e-4)


def test_each_stage_of_the_search_is_a_full_grid(sample):
    trials = sample.sql("from results.revenue_search_trials").df()
    assert set(trials.stage) == {"coarse", "fine"} and trials.is_best.sum() == 1
    for _, stage in trials.groupby("stage"):
        grid = stage.pivot(index="n_estimators", columns="max_features", values="rmse")
        assert min(grid.shape) > 3 and grid.notna().all(axis=None)


def test_the_plan_finds_the_planted_shares_and_beats_last_week(sample):
    [(share, margins_add_up)] = sample.sql(
        "select sum(expected_amount) / (select sum(forecast) from results.revenue_forecast),"
        " bool_and(safety_margin > 0 and amount = expected_amount + safety_margin)"
        " from results.purchase_plan"
    ).fetchall()
    assert share == pytest.approx(sum(planted.STOCK_SHARE.values()), rel=0.03) and margins_add_up
    scores = sample.sql("from results.purchase_backtest where category = 'all'").df()
    wape, shortfall = (scores.set_index("plan")[name] for name in ("wape", "shortfall"))
    assert wape["forecast"] < 0.8 * wape["same as last week"]
    assert shortfall["forecast with margin"] < 0.5 * shortfall["forecast"]
