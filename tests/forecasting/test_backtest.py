import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from duckgrove.udf.forecasting.request import METHODS

BOUNDS = ["forecast", "lower", "upper"]


def wape(tested):
    return (tested.forecast - tested.actual).abs().sum() / tested.actual.sum()


@pytest.mark.parametrize(("method", "count"), [*((m, 90) for m in METHODS), ("blend", 420)])
def test_nothing_after_an_origin_moves_its_forecast(run, shop, method, count):
    days = pd.concat([shop(count).assign(shop="a"), shop(count, 1).assign(shop="b").tail(20)])
    origin = days.day.max() - pd.Timedelta(days=14)
    arguments = f"""7, 2, ['warmth'], ['shop'], {{method: '{method}', max_trees: 30}}"""
    changed = days.assign(
        value=days.value.where(days.day <= origin, days.value * -50), visits=-days.visits
    )
    before, after = (run(frame, arguments, "backtest") for frame in (days, changed))
    is_first = before.origin == origin
    assert is_first.sum() == 14
    assert_frame_equal(before[is_first][BOUNDS], after[is_first][BOUNDS], check_exact=True)
    assert (before.forecast != after.forecast)[~is_first].all()


def test_a_backtest_gives_what_forecast_would_have_given(run, shop):
    days = shop(400).drop(index=[390, 391]).drop(columns="visits")
    tested = run(days, "origins := 1, known := ['warmth']", "backtest")
    made = run(days.assign(value=days.value.where(days.day <= tested.origin[0])))
    assert_frame_equal(tested[made.columns], made, check_exact=True)
    assert tested.actual.tolist() == days.value.tail(12).tolist()


def test_a_same_day_column_is_used_only_when_listed(run, shop):
    days = shop()
    unlisted = run(days, "origins := 2", "backtest")
    assert_frame_equal(unlisted, run(days[["day", "value"]], "origins := 2", "backtest"))
    assert wape(run(days, "origins := 2, known := ['visits']", "backtest")) < wape(unlisted) / 3


def test_origins_are_counted_back_or_listed(run, shop):
    days = shop(60)
    counted = run(days, "horizon := 5, origins := 2", "backtest")
    assert counted.origin.astype(str).tolist() == ["2024-02-19"] * 5 + ["2024-02-24"] * 5
    listed = run(days, "horizon := 5, origins := ['2024-02-24', '2024-02-19']", "backtest")
    assert_frame_equal(counted, listed)
    early = run(days, "origins := [date '2024-01-01']", "backtest")
    assert early.status.tolist() == ["too few rows: 1 with a value, and 2 are needed"]
    assert (
        "no values in the horizon" in run(days, "origins := ['2030-01-01']", "backtest").status[0]
    )


def test_monthly_origins_fall_on_month_ends(run):
    months = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=28, freq="ME"), "value": 1})
    tested = run(months, "horizon := 2, origins := 2", "backtest")
    assert tested.origin.astype(str).tolist() == ["2023-12-31"] * 2 + ["2024-02-29"] * 2


@pytest.mark.parametrize("method", ["blend", "gaussian_process", "xgboost", "ridge", "svm"])
def test_each_method_beats_the_same_weekday(run, shop, method):
    def score(name):
        arguments = f"origins := 4, known := ['warmth'], options := {{method: '{name}'}}"
        tested = run(shop(250), arguments, "backtest")
        assert set(tested.method) == {name}
        return wape(tested)

    assert score(method) < 0.6 * score("same_weekday")


@pytest.mark.parametrize(
    ("method", "coverage"),
    [("blend", 0.8), ("gaussian_process", 0.95), ("ridge", 0.8), ("same_weekday", 0.5)],
)
def test_intervals_cover_their_share_and_widen(run, shop, method, coverage):
    days = pd.concat(shop(200, seed).assign(shop=seed) for seed in range(20))
    arguments = f"14, 3, ['warmth'], ['shop'], {{method: '{method}', coverage: {coverage}}}"
    tested = run(days, arguments, "backtest")
    assert tested.actual.between(tested.lower, tested.upper).mean() == pytest.approx(
        coverage, abs=0.07
    )
    assert tested.forecast.between(tested.lower, tested.upper).all()
    widths = (tested.upper - tested.lower).groupby((tested.day - tested.origin).dt.days > 7).mean()
    assert widths[True] > widths[False]


@pytest.mark.parametrize("method", ["blend", "tuned_forest"])
def test_order_threads_and_other_series_change_nothing(db, run, shop, method):
    days = pd.concat(
        [shop(400 if method == "blend" else 40).assign(shop="a"), shop(20, 1).assign(shop="b")]
    )
    arguments = (
        f"known := ['warmth'], group_by := 'shop', options := {{method: '{method}', max_trees: 30}}"
    )
    db.execute("set threads = 1")
    first = run(days, arguments)
    db.execute("set threads = 3")
    shuffled = days.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert_frame_equal(first, run(shuffled, arguments), check_exact=True)
    alone = run(days[days.shop == "b"], arguments)
    np.testing.assert_array_equal(first[first.shop == "b"][BOUNDS], alone[BOUNDS])


def test_a_real_bakery_beats_chronos_2(db, run, public_data):
    days = pd.read_parquet(public_data / "tasks/forecast_french.parquet")
    tested = run(days, "origins := 13, known := ['is_holiday']", "backtest")
    assert wape(tested) < 0.93 * 0.1816
    assert 0.75 <= tested.actual.between(tested.lower, tested.upper).mean() <= 0.85
    plain = run(days, "origins := 13, options := {method: 'same_weekday'}", "backtest")
    assert wape(plain) == pytest.approx(0.2841, abs=5e-5)
