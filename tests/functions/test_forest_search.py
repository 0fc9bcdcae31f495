import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error

from duckgrove.udf.learners import search
from duckgrove.udf.stopping import stop_flag


@pytest.fixture
def days(db):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=100), "b": random.normal(size=100)})
    frame["y"] = 9 + 2 * frame.a + random.normal(size=100)
    frame["day"] = pd.date_range("2026-01-01", periods=100)
    frame.loc[::9, "b"] = np.nan
    db.execute("create table days as from frame order by a")
    return frame


def tune(db, data="days", options="", extra=""):
    call = f"tune_forest($${data}$$, 'y', options := {{max_trees: 30, {options}}} {extra})"
    return db.sql(f"from {call}").df()


@pytest.mark.parametrize("is_log", [False, True])
def test_scores_are_those_of_scikit_learn_fitting_each_point(db, days, is_log):
    trials = tune(db, options=f"order_by: 'day', seed: 7, log1p: {is_log}")
    x, y = days[["a", "b"]].to_numpy(), np.log1p(days.y) if is_log else days.y
    [best] = trials[trials.is_best].itertuples()
    assert best.rmse == trials.rmse.min() and trials.test_rmse.count() == 1
    assert best.baseline == pytest.approx(root_mean_squared_error(y[60:80], [y[:60].mean()] * 20))
    for trial in [*trials.iloc[[0, 1, 2, -1]].itertuples(), best]:
        forest = RandomForestRegressor(
            trial.n_estimators, max_features=trial.max_features, random_state=7
        )
        said = forest.fit(x[:60], y[:60]).predict(x)
        assert trial.rmse == pytest.approx(root_mean_squared_error(y[60:80], said[60:80]), 1e-12)
    assert best.test_rmse == pytest.approx(root_mean_squared_error(y[80:], said[80:]), 1e-12)


def test_the_test_rows_choose_nothing(db, days):
    changed = "(select * replace (if(day > date '2026-03-21', -y, y) as y) from days)"
    before, after = (tune(db, data, "order_by: 'day'") for data in ("days", changed))
    assert before.drop(columns="test_rmse").equals(after.drop(columns="test_rmse"))
    assert after.test_rmse.max() > 5 * before.test_rmse.max()


def test_groups_are_searched_as_if_alone_in_any_order(db, days):
    grouped = "(select 1 as g, * from days order by b) union all (select 2, * from days limit 9)"
    trials = tune(db, f"({grouped})", extra=", group_by := ['g']")
    db.execute("set threads = 1")
    assert trials[trials.g == 1].rmse.tolist() == tune(db).rmse.tolist()
    assert trials[trials.g == 2].status.str[:12].tolist() == ["too few rows"]


@pytest.mark.parametrize(
    ("width", "grid", "coarse", "fine"),
    [
        (79, "paper", range(1, 80, 10), range(31, 52)),
        (79, "adaptive", range(1, 80, 10), range(31, 52)),
        (25, "paper", [1, 11, 21], range(11, 26)),
        (5, "adaptive", range(1, 6), [4, 5]),
        (160, "adaptive", range(1, 161, 20), range(21, 62, 2)),
    ],
)
def test_the_grids_and_that_no_tree_grows_twice(monkeypatch, width, grid, coarse, fine):
    grown = []

    def step(_forests, max_features, start):
        """Answers whose running mean is least at 140 trees and 41 columns."""
        grown.append((max_features, start))
        total = [n * (abs(n - 140) + abs(max_features - 41)) for n in (start, start + 5)]
        return np.array([total[1] - total[0]], float)

    monkeypatch.setattr(search._Forests, "_grow_step", step)
    part = search.Part(np.zeros((1, width)), np.zeros(1))
    trials = search.search_forest(part, part, None, search.SearchOptions(grid=grid), 1, stop_flag())
    assert [trial[:3] for trial in trials] == [
        *(("coarse", n, m) for n in range(30, 391, 30) for m in coarse),
        *(("fine", n, m) for n in range(120, 181, 5) for m in fine),
    ]
    assert [trial[:3] for trial in trials if trial.is_best] == [("fine", 140, min(width, 41))]
    assert len(grown) == len(set(grown))


@pytest.mark.parametrize(
    ("options", "message"),
    [("order_by: 'dya'", "Did you mean 'day'"), ("grid: 'fine'", "'adaptive' or 'paper'")],
)
def test_a_wrong_option_is_named(db, days, options, message):
    with pytest.raises(duckdb.Error, match=message):
        tune(db, options=options)


def test_each_group_is_trained_with_its_own_winner(db, days):
    db.execute(
        "create table sized as from days, (values (1, 3, 1), (2, 8, 2)) as winners(g, trees, tried)"
    )

    def predictions(data, options):
        model = f"train_regressor($${data}$$, 'y', group_by := ['g'], options := {options})"
        query = f"with m as (from {model}) select prediction from predict('m', $${data}$$)"
        return db.sql(f"{query} order by g, day").fetchall()

    assert predictions("sized", "{n_estimators: 'trees', max_features: 'tried'}") == [
        row
        for g, trees in [(1, 3), (2, 8)]
        for row in predictions(
            f"(select * exclude (trees, tried) from sized where g = {g})",
            f"{{n_estimators: {trees}, max_features: {g}}}",
        )
    ]
    with pytest.raises(duckdb.Error, match="one whole number"):
        predictions("sized", "{n_estimators: 'a'}")
