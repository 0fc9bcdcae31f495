import duckdb
import numpy as np
import pytest

from duckgrove.udf.models.folds import shuffled_folds, time_blocks


def rows(db, query):
    return db.sql(query).fetchall()


def by_hand(db, function, target, algorithm, learned, held):
    db.execute(f"""
        create or replace table m as
        from {function}($$(from t where {learned})$$, '{target}', '{algorithm}', exclude := ['k'])
    """)
    return rows(db, f"from evaluate('m', $$(from t where {held})$$)")


@pytest.mark.parametrize(
    ("function", "target", "algorithm"),
    [("train_classifier", "y", "id3"), ("train_regressor", "spend", "ridge")],
)
def test_each_fold_is_train_then_evaluate(shoppers, function, target, algorithm):
    shoppers.execute("create table t as select *, (rowid % 3)::tinyint as k from shoppers")
    call = f"from cross_validate('t', '{target}', '{algorithm}', "
    assert rows(shoppers, call + "fold_by := 'k')") == [
        (k, *row)
        for k in range(3)
        for row in by_hand(shoppers, function, target, algorithm, f"k <> {k}", f"k = {k}")
    ]
    assert rows(shoppers, call + "order_by := 'k', folds := 2)") == [
        (k, *row)
        for k in (1, 2)
        for row in by_hand(shoppers, function, target, algorithm, f"k < {k}", f"k = {k}")
    ]


def test_folds_depend_on_the_seed_but_not_on_order_threads_or_other_groups(shoppers):
    call = "from cross_validate($${}$$, 'y', 'id3', group_by := ['shop'], seed := {}) where shop = 'shop 1'"
    expected = rows(shoppers, call.format("shoppers", 0))
    assert {row[1] for row in expected} == {1, 2, 3, 4, 5}
    shoppers.execute("set threads = 1")
    alone = "(from shoppers where shop = 'shop 1' order by rowid desc)"
    assert rows(shoppers, call.format(alone, 0)) == expected
    assert rows(shoppers, call.format(alone, 1)) != expected


def test_classes_are_stratified_unless_random_is_asked_for(db):
    db.execute("create table t as select n % 7 as x, n < 20 as y from range(100) t(n)")
    call = (
        "select distinct baseline from cross_validate('t', 'y', 'id3'{}) where metric = 'accuracy'"
    )
    assert rows(db, call.format("")) == [(0.8,)]
    assert len(rows(db, call.format(", method := 'random'"))) > 1


def test_noise_is_not_learned(db):
    db.execute(
        "create table t as select hash(n) % 9973 as x, hash(n, 'y') % 2 = 0 as y from range(600) t(n)"
    )
    [(auc,)] = rows(
        db,
        "select avg(value) from cross_validate('t', 'y', 'random_forest', "
        "options := {n_estimators: 10}) where metric = 'auc'",
    )
    assert 0.4 < auc < 0.6


@pytest.mark.parametrize(
    ("target", "extra", "metric"),
    [
        ("n % 3", "", "accuracy"),
        ("(n % 2)::double", "", "accuracy"),
        ("n % 3 / 2", "", "rmse"),
        ("n", "", "rmse"),
        ("n % 3", ", task := 'regressor'", "rmse"),
    ],
)
def test_the_target_chooses_the_task(db, target, extra, metric):
    data = f"(select n % 5 as x, {target} as y from range(40) t(n))"
    call = f"cross_validate('{data}', 'y', 'random_forest', options := {{n_estimators: 2}}{extra})"
    assert rows(db, f"select metric from {call}")[0] == (metric,)


def test_a_small_group_is_counted_and_the_others_go_on(db):
    db.execute("create table t as select n < 2 as g, n % 2 as x, n % 2 as y from range(40) t(n)")
    assert rows(
        db,
        "select g, metric, sum(value) from cross_validate('t', 'y', 'id3', group_by := ['g']) "
        "where g or metric = 'accuracy' group by all order by g",
    ) == [(False, "accuracy", 5), (True, "rows_without_a_model", 2)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'y', folds := 1", "from 2 to"),
        ("'y', 'xgbost'", "Did you mean 'xgboost'"),
        ("'y', method := 'stratifed'", "Did you mean 'stratified'"),
        ("'y', method := 'time'", "need `order_by`"),
        ("'y', order_by := 'joined_on', fold_by := 'shop'", "only one of"),
        ("'y', order_by := 'shop'", "dates, times or numbers"),
        ("'y', order_by := 'spend'", "cannot be NULL"),
        ("'y', fold_by := 'region'", "cannot be NULL"),
        ("'y', fold_by := 'shp'", "Did you mean 'shop'"),
        ("'y', fold_by := 'y'", "cannot be the target"),
        ("'y', fold_by := 'shop', group_by := ['shop']", "none can be tested"),
        ("'spend', 'ridge', method := 'stratified'", "Only classes"),
    ],
)
def test_a_wrong_argument_is_named(shoppers, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(shoppers, f"from cross_validate('shoppers', {arguments})")


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_their_promises(seed):
    random = np.random.default_rng(seed)
    values = random.geometric(random.uniform(0.05, 0.7), random.integers(1, 80))
    block = time_blocks(values, [6, 2, 2])
    assert set(block) == set(range(min(3, len(set(values)))))
    assert all(values[block < b].max() < values[block == b].min() for b in set(block) - {0})
    fold = shuffled_folds(random.permutation(len(values)), 4, values)
    for members in [fold, *(fold[values == value] for value in set(values))]:
        assert np.ptp(np.bincount(members, minlength=5)[1:]) <= 1


def test_the_target_chooses_the_default_algorithm(shoppers):
    for target, metric in (("y", "accuracy"), ("spend", "rmse")):
        assert rows(
            shoppers,
            f"select metric from cross_validate('shoppers', '{target}', folds := 2) limit 1",
        ) == [(metric,)]


@pytest.mark.parametrize(
    "chosen", ["features := ['region', 'spend']", "exclude := ['shop', 'joined_on']"]
)
def test_unused_columns_change_nothing(shoppers, chosen):
    alone = rows(shoppers, "from cross_validate('(select region, spend, y from shoppers)', 'y')")
    assert rows(shoppers, f"from cross_validate('shoppers', 'y', {chosen})") == alone
