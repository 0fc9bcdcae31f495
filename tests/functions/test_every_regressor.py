"""One suite for every regressor in the registry, and ridge by hand and as SQL."""

import duckdb
import numpy as np
import pytest
from sklearn import metrics

from duckgrove.udf.models.algorithm import REGISTRY


@pytest.fixture
def sales(db):
    """400 generated rows whose amount follows region and price, with noise and NULLs."""
    db.execute("""
        create table sales as
        with drawn as (
            select n % 2 as shop, ['市内', 'O''Neil', ''][n % 3 + 1] as region,
                (md5_number(n || 'a') % 100)::double / 10 as price,
                date '2026-01-01' + (md5_number(n || 'b') % 300)::int as day,
                (md5_number(n || 'c') % 20)::int as luck
            from range(400) as numbers(n)
        )
        select shop, if(luck = 1, null, region) as region, if(luck = 2, null, price) as price, day,
            if(luck = 3, null, 100 - 5 * price + if(region = '', 30, 0) + luck / 5)::decimal(9, 2) as y
        from drawn
    """)
    return db


@pytest.fixture(params=REGISTRY["regressor"])
def train(request, db):
    def run(data, extra="", into="model"):
        db.execute(
            f"create or replace table {into} as from train_regressor($${data}$$, 'y', "
            f"'{request.param}' {extra and ', ' + extra})"
        )

    return run


def rows(db, query):
    return db.sql(query).fetchall()


@pytest.mark.parametrize("is_log", [False, True])
def test_it_beats_the_mean_by_scikit_learns_metrics(sales, train, is_log):
    train("(from sales limit 300)", f"options := {{log1p: {is_log}}}")
    scored = sales.sql("from predict('model', '(from sales offset 300)')").df()
    assert list(scored)[-3:] == ["y", "prediction", "note"]
    y, said = scored.dropna(subset="y")[["y", "prediction"]].to_numpy(float).T
    [(mean,)] = rows(sales, "select avg(y) from (from sales limit 300)")
    measures = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "wape": lambda actual, guess: np.abs(actual - guess).sum() / actual.sum(),
    }
    assert rows(sales, "from evaluate('model', '(from sales offset 300)')") == [
        (name, pytest.approx(measure(y, said)), pytest.approx(measure(y, 0 * y + mean)), None)
        for name, measure in measures.items()
    ]
    assert metrics.r2_score(y, said) > 0.85
    assert {row[0] for row in rows(sales, "from importance('model') limit 2")} == {
        "region",
        "price",
    }


def test_a_group_gets_the_model_that_it_would_get_alone_in_any_order(sales, train):
    train("(from sales where shop = 1 or region <> '')", "group_by := ['shop']")
    sales.execute("set threads = 1")
    alone = "(select y, day, price, region from sales where shop = 1 order by rowid desc)"
    train(alone, into="alone")
    scored = "from predict('{}', 'sales') where shop = 1"
    assert rows(sales, scored.format("model")) == rows(sales, scored.format("alone"))


@pytest.mark.parametrize("columns", ["1 as x, null::double as z", "'c' || n as row_id", "n as x"])
def test_a_constant_target_is_predicted_whatever_the_features(db, train, columns):
    db.execute(f"create table t as select {columns}, 0.1 as y from range(12) t(n)")
    train("t")
    assert rows(db, "select prediction from predict('model', 't')") == [(pytest.approx(0.1),)] * 12
    assert rows(db, "select value from evaluate('model', 't') where metric = 'r2'") == [(None,)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("train_regressor('sales', 'region')", "must hold numbers"),
        ("train_regressor('sales', 'day')", "must hold numbers"),
        ("train_regressor('sales', 'y', 'mlp')", "Use `train_classifier`"),
        (
            "train_regressor('(select shop, -y as y from sales)', 'y', options := {log1p: true})",
            "above -1",
        ),
        ("confusion('model', 'sales')", "needs a classifier"),
        ("class_probabilities('model', 'sales')", "needs a classifier"),
    ],
)
def test_a_wrong_call_is_explained(sales, query, message):
    sales.execute("create table model as from train_regressor('sales', 'y', 'ridge')")
    with pytest.raises(duckdb.Error, match=message):
        rows(sales, f"from {query}")


def test_ridge_by_hand(db):
    # x is already standard, so the slope is sum(x * y) / (sum(x * x) + alpha) = 4 / 4.
    assert rows(
        db,
        """
        with t(x, y) as (values (-1, 8), (1, 12)),
            model as (from train_regressor('t', 'y', 'ridge', options := {alpha: 2}))
        select prediction from predict('model', '(select 3 as x)')
        """,
    ) == [(pytest.approx(13),)]


@pytest.mark.parametrize("is_log", [False, True])
def test_ridge_as_sql_needs_no_python_and_agrees_with_predict(sales, is_log):
    sales.execute(f"""
        create table t as select *, price::float as "it's", shop = 1 as is_big, price // 4 as band,
            ['s', 'l'][shop + 1]::enum('s', 'm', 'l') as size, day::timestamptz as moment,
            time '08:00' + to_minutes(rowid) as opened, ['nan', '1', '2'][rowid % 3 + 1]::double as odd
        from sales;
        create table model as from train_regressor(
            '(from t where region <> ''市内'' and opened < ''14:00'')', 'y', 'ridge',
            options := {{log1p: {is_log}, categorical: ['band']}}
        )
    """)
    [(sql,)] = rows(sales, "from model_sql('model')")
    scored = sales.sql("from predict('model', 't')").to_arrow_table()
    with duckdb.connect() as bare:
        found = bare.from_arrow(scored).select(f"{sql} as by_sql").fetchnumpy()["by_sql"]
    np.testing.assert_allclose(found, scored["prediction"], rtol=1e-10)


def test_a_far_out_input_gives_no_absurd_amount_on_a_log_scale(db):
    db.execute("""
        create table model as from train_regressor(
            '(select n as x, exp(n / 10) - 1 as y from range(51) t(n))', 'y', 'ridge', options := {log1p: true})
    """)
    [(amount,)] = rows(db, "select prediction from predict('model', '(select 1e6 as x)')")
    assert amount == pytest.approx(np.expm1(10))
