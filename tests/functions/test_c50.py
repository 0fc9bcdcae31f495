"""C5.0 through SQL, on cases small enough to work by hand, and on bad input."""

import duckdb
import numpy as np
import pytest

from duckgrove.udf.models.model import Model
from duckgrove.udf.trees.c50 import growing
from duckgrove.udf.trees.c50.classifier import ALGORITHM
from duckgrove.udf.trees.c50.scoring import WHOLE_VOTES
from duckgrove.udf.trees.tree import Tree


def train(db, data, options="null", target="y"):
    db.execute(
        "create or replace table model as "
        f"from train_classifier($${data}$$, '{target}', algorithm := 'c50', options := {options})"
    )


def rules(db):
    return db.sql("select condition, prediction, row_count from rules('model')").fetchall()


def repeated(*rows, columns="x, y"):
    """Return a query with each row of values as many times as its last one says."""
    listed = ", ".join(map(str, rows))
    return f"(select {columns} from (values {listed}) t({columns}, n), range(n))"


def test_the_weather_tree(weather):
    train(weather, "weather", target="play")
    assert rules(weather) == [
        ("\"outlook\" = 'overcast'", "P", 4),
        ('"outlook" = \'rain\' and "windy" = false', "P", 3),
        ('"outlook" = \'rain\' and "windy" = true', "N", 2),
        ("\"outlook\" = 'sunny' and \"humidity\" = 'high'", "N", 3),
        ("\"outlook\" = 'sunny' and \"humidity\" = 'normal'", "P", 2),
    ]


def test_a_null_takes_every_branch_by_its_weight(db):
    train(db, repeated((1, "a", 30), (2, "b", 10)))
    scored = db.sql(
        "select prediction, probability, rule_id, note "
        "from predict('model', '(select unnest([1, 2, null]) as x)')"
    )
    # The NULL meets 3/4 of 30 rows and 1/4 of 10, so L is 25; the prior is 3/4.
    assert scored.fetchall() == [
        ("a", pytest.approx(30.75 / 31), 1, None),
        ("b", pytest.approx(10.25 / 11), 2, None),
        (
            "a",
            pytest.approx((25 * 0.75 + 0.75) / 26),
            None,
            "a missing value sent this row down several branches",
        ),
    ]


def test_training_nulls_are_shared_among_the_branches(db):
    train(
        db,
        "(select nullif(x, 0) as x, y from "
        + repeated((1, "a", 30), (2, "b", 10), (0, "b", 8))
        + ")",
    )
    [(probability,)] = db.sql(
        "select probability from predict('model', '(select 1 as x)')"
    ).fetchall()
    # Six of the eight NULLs join the thirty.
    assert probability == pytest.approx((30 + 30 / 48) / 37)
    assert [count for *_, count in rules(db)] == [30, 10]


def test_categories_that_behave_alike_share_a_branch(db):
    train(db, repeated(*((letter, "v" if letter in "aei" else "c", 6) for letter in "abcdefghi")))
    assert sorted(rules(db)) == [
        ("\"x\" in ('a', 'e', 'i')", "v", 18),
        ("\"x\" in ('b', 'c', 'd', 'f', 'g', 'h')", "c", 36),
    ]


def test_an_enum_is_cut_in_its_order_so_an_absent_level_has_a_side(db):
    db.execute("create type size as enum ('xs', 's', 'm', 'l', 'xl')")
    train(db, f"(select x::size as x, y from {repeated(('s', 0, 9), ('m', 0, 9), ('l', 1, 9))})")
    scored = db.sql(
        "select prediction from predict('model', $$(select unnest(['xs', 'xl']) as x)$$)"
    )
    assert scored.fetchall() == [(0,), (1,)]


def test_a_date_is_cut_at_a_day_of_the_table(db):
    train(db, "(select date '2026-01-01' + 2 * n::int as x, n >= 10 as y from range(30) t(n))")
    assert rules(db)[0] == ("\"x\" <= date '2026-01-19'", False, 10)


def test_pruning_removes_a_test_that_mends_one_row_in_sixteen(db):
    """Quinlan's example: leaves of 6, 9 and 1 expect 3.27 errors, and one leaf of 16 expects 2.51."""
    votes = repeated(("n", "d", 6), ("y", "d", 9), ("u", "r", 1))
    train(db, votes, "{global_pruning: false}")
    assert rules(db) == [("true", "d", 16)]
    train(db, votes, "{global_pruning: false, cf: 1, min_cases: 1}")
    assert len(rules(db)) == 2


def test_a_rule_set_drops_conditions_that_the_tree_needed(db):
    bits = (
        "select n & 1 > 0 as a, n & 2 > 0 as b, n & 4 > 0 as c, n & 8 > 0 as d from range(320) t(n)"
    )
    train(db, f"(select *, a and b or c and d as y from ({bits}))", "{rules: true}")
    assert sorted(condition for condition, is_true, _ in rules(db) if is_true) == [
        '"a" = true and "b" = true',
        '"c" = true and "d" = true',
    ]
    [(probability,)] = db.sql(
        "select probability from predict('model', '(select true a, true b, false c, true d)')"
    ).fetchall()
    assert probability == pytest.approx(81 / 82, abs=0.001)


def test_a_row_that_no_rule_covers_gets_the_default(db):
    train(db, repeated((1, "a", 10), (2, "b", 30)), "{rules: true}")
    scored = db.sql("select prediction, rule_id, note from predict('model', '(select null as x)')")
    assert scored.fetchall() == [("b", None, "no rule covers this row")]


DIAGONAL = """(
    select (md5_number(n || 'a') % 1000)::int as a, (md5_number(n || 'b') % 1000)::int as b,
        (md5_number(n || 'c') % 1000)::int as noise, a > b as y
    from range({}, {}) t(n))"""


@pytest.mark.parametrize("as_rules", ["false", "true"])
def test_boosting_follows_a_diagonal_better_than_one_model(db, as_rules):
    errors = []
    for trials in (1, 15):
        train(db, DIAGONAL.format(0, 400), f"{{trials: {trials}, rules: {as_rules}}}")
        scored = f"predict('model', $${DIAGONAL.format(400, 3000)}$$)"
        errors += db.sql(f"select count_if(prediction <> y) from {scored}").fetchall()[0]
    assert db.sql("select max(trial) from rules('model')").fetchall() == [(15,)]
    assert errors[1] < 0.85 * errors[0]


@pytest.mark.parametrize(("is_whole", "answer"), [(True, "a"), (False, "b")])
def test_a_boosted_tree_casts_one_vote_for_a_row_that_spreads(db, is_whole, answer):
    train(db, repeated((1, "a", 30), (2, "b", 10)))
    model = Model.from_bytes(*db.sql("select grove_model.data, 1 from model").fetchall()[0])
    stump = Tree.of(model)
    # A NULL finds a to be 0.6, 0.6 and 0.1: it wins two whole votes, but under half of the parts.
    weights = [np.array([[a, b], [a, 0], [0, b]]) * 1e9 for a, b in ((6, 4), (6, 4), (1, 9))]
    tree, roots = Tree.joined([stump._replace(weights=own) for own in weights])
    model.arrays = (
        tree._asdict() | {"roots": roots} | ({WHOLE_VOTES: np.ones(1)} if is_whole else {})
    )
    scores = ALGORITHM.scorer([model])(np.array([[np.nan]]), np.zeros(1, int))
    votes = np.array([1.2, 0.9] if is_whole else [1.3, 1.7]) + 1 / 6
    assert scores.values[0] == pytest.approx(votes / votes.sum())
    assert model.classes[scores.choice[0]] == answer
    in_sql = db.sql(f"select {ALGORITHM.sql(model)} from (select null::integer as x)")
    assert in_sql.fetchall() == [(answer,)]


@pytest.mark.parametrize(
    "options",
    [
        "{trials: 4}",
        "{trials: 4, costs: [{actual: 1, predicted: 0, cost: 1.5}]}",
        "{trials: 3, rules: true}",
    ],
)
def test_mixed_groups_with_nulls_vote_as_each_does_alone_and_in_sql(db, options):
    db.execute(f"""
        create table t as
        select
            n, n % 2 as g, if(n % 5 > 0, n * 37 % 101, null) as a,
            if(n % 7 > 0, 'k' || n * n % 11, null) as b,
            (n * 37 % 101 // 40 + n * n % 11 // 6 + (n % 13 = 0)::int) % (2 + g) as y
        from range(700) t(n);
        create table models as
        from train_classifier('t', 'y', exclude := ['n'], group_by := ['g'], options := {options})
    """)
    assert db.sql("select max(trial) > 1 from rules('models')").fetchall() == [(True,)]
    scored = "select prediction::varchar, probability from predict({}) where g = {} order by n"
    for g in (0, 1):
        own = f"'(from models where g = {g})'"
        alone = db.sql(scored.format(f"{own}, '(from t where g = {g})'", g)).fetchall()
        assert db.sql(scored.format("'models', 't'", g)).fetchall() == alone
        data = db.sql(f"select grove_model.data, 1 from models where g = {g}").fetchall()[0]
        in_sql = f"select {ALGORITHM.sql(Model.from_bytes(*data))} from t where g = {g} order by n"
        assert db.sql(in_sql).fetchall() == [row[:1] for row in alone]


def test_boosting_stops_at_a_faultless_tree(db):
    train(db, repeated((1, "a", 30), (2, "b", 10)), "{trials: 10}")
    assert db.sql("select max(trial) from rules('model')").fetchall() == [(1,)]


def test_winnowing_drops_noise_that_the_tree_would_test(db):
    noise = ", ".join(f"(md5_number(n || '{k}') % 50)::int as noise_{k}" for k in range(12))
    data = f"(select n % 7 as x, {noise}, (x > 3) <> (md5_number(n || 'y') % 5 = 0) as y from range(600) t(n))"
    used = []
    for winnow in ("false", "true"):
        train(db, data, f"{{winnow: {winnow}, cf: 0.9}}")
        used.append(
            {name for name, share in db.sql("from importance('model')").fetchall() if share}
        )
    assert "x" in used[1]
    assert len(used[1]) < len(used[0]) - 3


@pytest.mark.parametrize("more", ["", ", rules: true"])
@pytest.mark.parametrize("third_class", [(), ((1.5, 2, 100),)])
def test_a_costly_miss_changes_the_answer(db, third_class, more):
    data = repeated((1, 0, 200), (2, 0, 70), (2, 1, 30), (4, 1, 100), *third_class)
    answers = []
    for cost in (1, 5):
        train(db, data, f"{{costs: [{{actual: 1, predicted: 0, cost: {cost}}}]{more}}}")
        answers += db.sql("select prediction from predict('model', '(select 2 as x)')").fetchall()
    assert answers == [(0,), (1,)]


@pytest.mark.parametrize("as_rules", ["false", "true"])
def test_boosting_keeps_to_the_costs(db, as_rules):
    blurred = "(select a, b, a + noise > b + 500 as y from {})"
    misses = []
    for cost in (1, 8):
        costs = f"[{{actual: true, predicted: false, cost: {cost}}}]"
        train(
            db,
            blurred.format(DIAGONAL.format(0, 1000)),
            f"{{trials: 10, rules: {as_rules}, costs: {costs}}}",
        )
        scored = f"predict('model', $${blurred.format(DIAGONAL.format(1000, 3000))}$$)"
        misses += db.sql(f"select count_if(y and not prediction) from {scored}").fetchall()[0]
    assert misses[1] < misses[0] / 2


def test_costs_leave_a_trees_probabilities_true(db):
    data = repeated((1, "a", 100), (2, "a", 70), (2, "b", 30))
    train(db, data, "{costs: [{actual: 'b', predicted: 'a', cost: 5}]}")
    scored = db.sql("select prediction, probability from predict('model', '(select 2 as x)')")
    assert scored.fetchall() == [("b", pytest.approx(30.15 / 101))]


def test_weights_decide_and_are_no_feature(db):
    data = repeated(
        (1, "a", 1, 30), (1, "b", 9, 10), (2, "a", 5, 40), (2, "b", 0, 99), columns="x, y, w"
    )
    train(db, data, "{weights: 'W'}")
    assert rules(db) == [('"x" <= 1', "b", 40), ('"x" > 1', "a", 139)]
    assert db.sql("select features from model").fetchall() == [(["x"],)]


@pytest.mark.parametrize("options", ["", ", trials: 3", ", criterion: 'log_free', rules: true"])
def test_large_nodes_grow_as_small_ones_do(db, monkeypatch, options):
    data = f"""(
        select if(noise < 99, null, a) as a, b, 'c' || noise % 7 as c, y <> (noise % 7 = 0) as y
        from {DIAGONAL.format(0, 2000)})"""
    options = f"{{cf: 0.5{options}}}"
    train(db, data, options)
    whole = rules(db)
    monkeypatch.setattr(growing, "SMALL", 30)
    train(db, data, options)
    assert rules(db) == whole
    assert len(whole) > 10


@pytest.mark.parametrize("options", ["null", "{rules: true}", "{trials: 4}", "{winnow: true}"])
@pytest.mark.parametrize(
    "columns",
    [
        "n as x, 'a' as y",
        "1 as x, if(n < 7, 'a', 'b') as y",
        "null::int as x, if(n < 7, 'a', 'b') as y",
    ],
)
def test_nothing_to_learn_gives_the_majority(db, disagreements, columns, options):
    data = f"(select {columns} from range(9) t(n))"
    train(db, data, options)
    scored = db.sql(
        f"select distinct prediction, probability > 0.5 from predict('model', $${data}$$)"
    )
    assert scored.fetchall() == [("a", True)]
    assert disagreements("model", data) == 0


def test_a_hundred_thousand_categories(db):
    db.execute(
        "create table t as select 'c' || n % 100000 as x, n % 100000 % 3 as y from range(400000) t(n)"
    )
    train(db, "t")
    assert db.sql("from predict('model', 't') where prediction <> y").fetchall() == []
    assert len(rules(db)) == 3


@pytest.mark.parametrize("options", ["null", "{rules: true}"])
def test_five_hundred_classes(db, options):
    db.execute(
        "create table t as select 'c' || n % 25 as a, n // 25 % 20 as b, n % 500 as y from range(5000) t(n)"
    )
    train(db, "t", options)
    assert db.sql("from predict('model', 't') where prediction <> y").fetchall() == []


def test_a_tree_stops_at_its_depth_limit_and_its_sql_still_runs(db, disagreements):
    db.execute("create table t as select n // 30 as x, n // 30 % 2 as y from range(6300) t(n)")
    train(db, "t", "{global_pruning: false}")
    [(depth,)] = db.sql("select max(depth) from tree_nodes('model')").fetchall()
    assert 195 < depth <= 200
    assert disagreements("model", "(select unnest([0, 101, 208, null]) as x)") == 0


@pytest.mark.parametrize(
    ("weight", "options", "message"),
    [
        ("-1", "{weights: 'w'}", "zero or more, and one in 'w' is -1"),
        ("null::int", "{weights: 'w'}", "one in 'w' is NULL"),
        ("0", "{weights: 'w'}", "Every weight in 'w' is zero"),
        ("1", "{weights: 'ww'}", "Did you mean 'w'"),
        (
            "1",
            "{costs: [{actual: 'yess', predicted: 'no', cost: 2}]}",
            "class 'yess'. Did you mean 'yes'",
        ),
        ("1", "{costs: [{actual: 'yes', predicted: 'no', cost: -2}]}", "greater than 0"),
        ("1", "{costs: [{actual: 'yes', predicted: 'yes', cost: 2}]}", "list only errors"),
        ("1", "{trials: 101}", "less than or equal to 100"),
    ],
)
def test_bad_options_are_refused(db, weight, options, message):
    data = f"(select n as x, {weight} as w, if(n < 4, 'yes', 'no') as y from range(9) t(n))"
    with pytest.raises(duckdb.Error, match=message):
        train(db, data, options)
