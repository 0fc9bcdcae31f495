"""`rules` and `model_sql` must tell the same story as `predict`."""

import pytest

TREES = [
    "algorithm := 'id3', options := {min_support: 0.01}",
    "algorithm := 'c50'",
    "options := {rules: true}",
    "options := {trials: 3, min_cases: 15}",
    "options := {trials: 3, min_cases: 15, rules: true}",
]


@pytest.fixture(params=TREES)
def train(request, db):
    return lambda data: db.execute(
        f"create or replace table model as from train_classifier($${data}$$, 'y', {request.param})"
    )


@pytest.fixture(params=range(2))
def mixed(request, db):
    """Generated columns of every type, with NULL, NaN and infinity; `new` has unseen values too."""
    for table, spread in (("mixed", 4), ("new", 6)):
        draw = {
            k: f"(md5_number(n || '{table}{request.param}{k}') % {spread})::int" for k in "abcdefgh"
        }
        db.execute(f"""
            create table {table} as select
                ['a,b', '', 'O''Neil', null, '黄鹤楼（秋·品道硬）', 'z'][{draw["a"]} + 1] as "金额(元)",
                [0.1, 'nan', 0.30000000000000004, 1e300, null, '-inf'][{draw["b"]} + 1]::double as d,
                [1.3, 1.5, -0.1, null, 1.4, 0.1][{draw["c"]} + 1]::float as f,
                ({draw["d"]} * 1.07)::decimal(9, 2) as money,
                timestamptz '2026-01-01 00:00:00.25+08' + to_hours({draw["e"]}) as seen_at,
                ['lo', 'top', 'hi', null, 'mid', 'lo'][{draw["f"]} + 1]::enum('lo', 'mid', 'hi', 'top') as e,
                [true, false, null][{draw["g"]} % 3 + 1] as flag,
                ({draw["a"]} + {draw["b"]} + {draw["c"]} + {draw["d"]} + {draw["e"]} + {draw["f"]}
                    + {draw["g"]} % 3 + {draw["h"]} // 3) // 4 as y
            from range(800) as numbers(n)
        """)
    return db


def test_a_condition_selects_exactly_its_rows(mixed, train):
    train("mixed")
    mixed.execute("create table scored as from predict('model', 'mixed')")
    rules = mixed.sql(
        "select rule_id, condition, prediction, row_count, confidence from rules('model')"
    )
    found = rules.fetchall()
    assert len(found) > 5
    for rule_id, condition, prediction, row_count, confidence in found[:: len(found) // 12 + 1]:
        assert mixed.sql(
            f"select count(*), avg((y = {prediction})::int), "
            f"(select count(*) from scored where rule_id = {rule_id} "
            f"and (prediction <> {prediction} or ({condition}) is not true)) "
            f"from mixed where {condition}"
        ).fetchall() == [(row_count, pytest.approx(confidence), 0)]


def test_model_sql_agrees_with_predict(mixed, train, disagreements):
    train("mixed")
    assert disagreements("model", "mixed") == disagreements("model", "new") == 0


def test_model_sql_weighs_costs_as_predict_does(mixed, disagreements):
    mixed.execute("""
        create table model as from train_classifier(
            'mixed', 'y', options := {min_cases: 10, costs: [{actual: 4, predicted: 3, cost: 6}]})
    """)
    assert disagreements("model", "mixed") == disagreements("model", "new") == 0


def test_the_leaves_of_tree_nodes_are_the_rules(mixed, train):
    train("mixed")
    shared = "rule_id, prediction, row_count, trial"
    leaves = mixed.sql(f"select {shared} from tree_nodes('model') where is_leaf order by node_id")
    assert leaves.fetchall() == mixed.sql(f"select {shared} from rules('model')").fetchall()


def test_id3_gives_every_row_a_rule(mixed):
    mixed.execute("create table model as from train_classifier('mixed', 'y', algorithm := 'id3')")
    assert mixed.sql("from predict('model', 'new') where rule_id is null").fetchall() == []


@pytest.mark.parametrize("kind", ["float", "double", "decimal(4, 1)"])
def test_a_value_between_two_training_values(db, train, disagreements, kind):
    train(f"(select x::{kind} as x, x > 1.4 as y from unnest([1.3, 1.5]) t(x), range(20))")
    for other in ("float", "double", "decimal(4, 1)"):
        assert disagreements("model", f"(select unnest([1.3, 1.4, 1.5, null])::{other} as x)") == 0
