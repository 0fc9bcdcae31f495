"""One suite for every algorithm in the registry."""

import duckdb
import pytest

from duckgrove.udf.models.algorithm import REGISTRY


@pytest.fixture(params=REGISTRY["classifier"])
def train(request, db):
    # A small forest shows the same, sooner.
    options = "{n_estimators: 20}" if request.param == "random_forest" else "null"

    def run(data, extra="", into="model", target="y"):
        db.execute(
            f"create or replace table {into} as from train_classifier($${data}$$, "
            f"target := $${target}$$, algorithm := '{request.param}', options := {options} "
            f"{extra and ', ' + extra})"
        )

    return run


def rows(db, query):
    return db.sql(query).fetchall()


def test_it_beats_the_majority_on_new_rows(shoppers, train):
    train("(from shoppers limit 400)")
    [(value, baseline)] = rows(
        shoppers,
        "select value, baseline from evaluate('model', '(from shoppers offset 400)') "
        "where metric = 'accuracy'",
    )
    assert baseline < 0.5 and value > 0.8


def test_order_of_rows_and_columns_and_threads_do_not_change_the_model(shoppers, train):
    train("shoppers")
    shoppers.execute("set threads = 1")
    train("(select y, shop, joined_on, spend, region from shoppers order by rowid desc)", into="b")
    assert rows(shoppers, "from model") == rows(shoppers, "from b")


def test_threads_do_not_change_the_scores(shoppers, train):
    train("shoppers", "group_by := ['shop']")
    calls = [f"from {name}('model', 'shoppers')" for name in ("predict", "evaluate")]
    shoppers.execute("set threads = 3")
    shared = [rows(shoppers, call) for call in calls]
    shoppers.execute("set threads = 1")
    assert [rows(shoppers, call) for call in calls] == shared


def test_a_group_gets_the_model_that_it_would_get_alone(shoppers, train):
    train("shoppers", "group_by := ['shop']")
    train("(select * exclude (shop) from shoppers where shop = 'shop 1')", into="alone")
    scored = "from predict('{}', '(from shoppers where shop = ''shop 1'')')"
    assert rows(shoppers, scored.format("model")) == rows(shoppers, scored.format("alone"))


def test_probabilities_sum_to_one_and_hold_the_prediction(shoppers, train):
    train("shoppers", "group_by := ['shop']")
    shoppers.execute("create table numbered as select rowid as n, * from shoppers")
    checks = rows(
        shoppers,
        """
        select sum(each.probability), count(*),
            max(each.probability = scored.probability and label = prediction)
        from class_probabilities('model', 'numbered') as each
        join predict('model', 'numbered') as scored using (n) group by n
        """,
    )
    assert checks == [(pytest.approx(1, abs=1e-6), 3, True)] * 600


@pytest.mark.parametrize(
    "label",
    [
        "['高', '较高', '中等', '较小', '小'][k + 1]",
        "(k * 5)::smallint",
        "k > 2",
        "['low', 'high'][(k > 2)::int + 1]::enum('low', 'high')",
        "(k / 4)::decimal(5, 2)",
        "date '2026-01-01' + k::int",
        "timestamptz '2026-01-01 00:00:00.5+08' + to_hours(k)",
    ],
)
def test_labels_come_back_in_their_own_type(db, train, label):
    db.execute(
        f"create table t as select 'k' || k as x, {label} as y from range(5) a(k), range(40)"
    )
    train("t")
    assert rows(
        db,
        "select bool_and(prediction = y and typeof(prediction) = typeof(y)) from predict('model', 't')",
    ) == [(True,)]
    assert rows(db, "select distinct typeof(label) from class_probabilities('model', 't')") == rows(
        db, "select distinct typeof(actual) from confusion('model', 't')"
    )


def test_awkward_names_and_values_train_and_score(db, train):
    db.execute("""
        create table t as
        select v as "金额(元)", 'a' as "say ""hi"", r", 'is ' || v as "it's y"
        from unnest(['a,b', '', 'O''Neil', '黄鹤楼（秋·品道硬）']) as listed(v), range(40)
    """)
    train("t", target="it's y")
    assert rows(db, """select bool_and(prediction = "it's y") from predict('model', 't')""") == [
        (True,)
    ]


def test_missing_values_are_counted_and_scored(db, train):
    db.execute("""
        create table t as select
            if(n < 7, null, n % 2) as y, n % 2 as x, null::double as nothing, null as untyped,
            ['nan', 'inf', '-inf', '1', null][n % 5 + 1]::double as odd
        from range(100) as numbers(n)
    """)
    train("t")
    assert rows(db, "select rows_used, rows_skipped, status from model") == [(93, 7, "ok")]
    assert rows(
        db, "select bool_and(prediction = x and note is null) from predict('model', 't')"
    ) == [(True,)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("(from shoppers where false)", "`data` has no rows"),
        ("(select * replace (null::text as y) from shoppers)", "NULL in every row"),
        ("(select y from shoppers)", "No column is left"),
        ("(select y, [1] as tags from shoppers)", r"'tags' is of type INTEGER\[\]"),
        ("(select n as y, 1 as x from range(2000) t(n))", "2,000 classes"),
    ],
)
def test_hopeless_data_is_an_error(shoppers, train, data, message):
    with pytest.raises(duckdb.Error, match=message):
        train(data)


def test_one_class_and_a_constant_column_give_that_class(db, train):
    train("(select 'only' as y, 1 as x from range(20))")
    assert rows(db, "select prediction, probability from predict('model', '(select 5 as x)')") == [
        ("only", 1)
    ]


def test_a_missing_column_is_named(shoppers, train):
    train("shoppers")
    with pytest.raises(duckdb.Error, match=r"'region' \(the nearest is 'regoin'\)"):
        rows(
            shoppers, "from predict('model', '(select * rename (region as regoin) from shoppers)')"
        )


def test_an_unseen_category_is_predicted_and_flagged(shoppers, train):
    train("(from shoppers where region <> '农村')")
    assert rows(
        shoppers,
        "select distinct prediction is not null, note like 'unseen category in region%' "
        "from predict('model', 'shoppers') where region = '农村'",
    ) == [(True, True)]


def test_a_small_group_gets_a_status_and_the_others_go_on(db, train):
    db.execute("""
        create table t as
        select 1 as product, ['town', 'farm'][n % 2 + 1] as region, n % 2 as y from range(60) a(n)
        union all select 2, 'town', (n > 2)::int from range(30) a(n)
        union all select null, 'town', 0 from range(30)
        union all select 3, 'town', 1
    """)
    train("t", "group_by := ['product']")
    assert rows(db, "select product, status[:12] from model") == [
        (1, "ok"), (2, "ok"), (3, "too few rows"), (None, "ok"),
    ]  # fmt: skip
    db.execute(
        "create table new as select unnest([1, 2, 3, 4, null])::double product, 'town' region"
    )
    assert rows(db, "select prediction, note[:24] from predict('model', 'new')") == [
        (0, None), (1, None), (None, "this group's model was n"), (None, "no model for this group"), (0, None),
    ]  # fmt: skip
    assert rows(
        db, "select value from evaluate('model', 't') where metric = 'rows_without_a_model'"
    ) == [(1,)]


@pytest.mark.parametrize(
    "identity", ["'c' || n as who", "n as customer_id", "'c' || n // 3 as 客户编号"]
)
def test_an_id_is_left_out_and_the_user_is_told(db, train, identity):
    train(f"(select {identity}, n % 7 < 5 and n < 50 as hint, n < 50 as y from range(100) t(n))")
    [(algorithm, features, note)] = rows(db, "select algorithm, features, note from model")
    if algorithm == "ftrl":
        pytest.skip("FTRL keeps ids as categories, since later rows may repeat them")
    assert features == ["hint"] and identity.split()[-1] in note


def test_importance_finds_the_features_that_matter(shoppers, train):
    train("shoppers")
    found = rows(shoppers, "from importance('model')")
    assert {feature for feature, _ in found[:2]} == {"region", "spend"}
    assert sum(share for _, share in found) == pytest.approx(1)


def test_a_model_survives_parquet_and_old_storage(shoppers, train, tmp_path):
    train("shoppers", "group_by := ['shop']")
    shoppers.execute(f"""
        copy model to '{tmp_path}/model.parquet';
        attach '{tmp_path}/old.duckdb' (storage_version 'v1.0.0');
        create table old.kept as from model;
    """)
    expected = rows(shoppers, "from predict('model', 'shoppers')")
    for copy in (f"{tmp_path}/model.parquet", "old.kept"):
        assert rows(shoppers, f"from predict('{copy}', 'shoppers')") == expected
