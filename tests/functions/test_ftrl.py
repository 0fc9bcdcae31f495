"""FTRL-Proximal and `update_model`, on generated rows."""

import math
from collections import defaultdict

import duckdb
import pytest

ORDERED = "algorithm := 'ftrl', options := {order_by: 'day'}"


def rows(db, query):
    return db.sql(query).fetchall()


@pytest.fixture
def meals(db):
    """Later days bring new children, dishes and verdicts. Many rows share a day."""
    db.execute("""
        create table meals as
        with drawn as (
            select
                n // 30 as age, (md5_number(n || 'a') % (3 + age))::int as child,
                (md5_number(n || 'b') % (4 + age))::int as dish_id,
                (md5_number(n || 'c') % 900)::double + 5000 as salt,
                md5_number(n || 'd') % 15 as luck
            from range(600) as numbers(n)
        )
        select
            date '2026-03-01' + age::int as day, nullif(child, 2) as child, dish_id,
            if(luck = 0, null, salt) as salt, ['午餐', 'it''s tea', null][luck::int % 3 + 1] as meal,
            case
                when luck = 1 then null when age > 12 and luck < 5 then 'again'
                when dish_id % 2 = 0 and salt < 5700 then 'yes' else 'no'
            end as verdict
        from drawn
    """)
    return db


def test_two_steps_worked_by_hand(db):
    # Row 1: p = 1/2, so the intercept has z = -1/2, n = 1/4, and x has z = -1, n = 1.
    intercept, slope = 0.5 / 1.5, (1 - 0.25) / (2 + 1)
    p = 1 / (1 + math.exp(-(intercept + slope)))
    z0 = -0.5 + p - (math.sqrt(0.25 + p * p) - 0.5) * intercept
    z1 = -1 + p - (math.sqrt(1 + p * p) - 1) * slope
    logit = -z0 / (1 + math.sqrt(0.25 + p * p)) - 3 * (z1 + 0.25) / (2 + math.sqrt(1 + p * p))
    db.execute("""
        create table t as from (values (2, 1, false), (1, 2, true)) as listed(step, x, y);
        create table model as from train_classifier('t', 'y', algorithm := 'ftrl', options := {
            alpha: 1, beta: 1, l1: 0.25, l2: 1, order_by: 'step', standardize: false
        })
    """)
    assert rows(
        db, "select probability from class_probabilities('model', '(select 3 as x)') where label"
    ) == [(pytest.approx(1 / (1 + math.exp(-logit))),)]


def plain_ftrl(examples, alpha=0.3, beta=1, l1=0.1, l2=0.1):
    """The published algorithm on dictionaries. It returns a function that gives a chance."""
    z, n = defaultdict(float), defaultdict(float)

    def weight(key):
        lasso, ridge = (0, 0) if key == "bias" else (l1, l2)
        if abs(z[key]) <= lasso:
            return 0
        return -(z[key] - math.copysign(lasso, z[key])) / ((beta + n[key] ** 0.5) / alpha + ridge)

    def chance(x):
        return 1 / (1 + math.exp(-sum(weight(key) * value for key, value in x.items())))

    for x, y in examples:
        error = chance(x) - y
        for key, value in x.items():
            g = error * value
            z[key] += g - ((n[key] + g * g) ** 0.5 - n[key] ** 0.5) / alpha * weight(key)
            n[key] += g * g
    return chance


@pytest.mark.parametrize("kept", ["verdict <> 'again'", "verdict is not null"])
def test_it_agrees_with_a_plain_implementation(meals, kept):
    meals.execute(f"""
        create table t as select rowid as step, dish_id, meal, salt / 900 - 6 as salt, verdict
        from meals where {kept};
        create table model as from train_classifier(
            't', 'verdict', algorithm := 'ftrl', options := {{order_by: 'step', standardize: false}}
        )
    """)
    table = rows(meals, "from t order by step")
    inputs = [
        {"bias": 1, dish: 1, ("meal", meal): 1} | ({"gap": 1} if salt is None else {"salt": salt})
        for _, dish, meal, salt, _ in table
    ]
    verdicts = [row[-1] for row in table]
    chances = [
        plain_ftrl(zip(inputs, [verdict == label for verdict in verdicts], strict=True))
        for label in sorted(set(verdicts))
    ]
    expected = [one(x) / sum(each(x) for each in chances) for x in inputs for one in chances]
    found = rows(
        meals, "select probability from class_probabilities('model', 't') order by step, label"
    )
    assert [value for (value,) in found] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("group_by", ["null", "['child']", "['meal', 'child']"])
@pytest.mark.parametrize("verdict", ["verdict", "verdict = 'yes'"])
def test_updates_give_the_model_of_all_the_rows(meals, group_by, verdict):
    train = f"train_classifier('{{}}', 'verdict', {ORDERED}, group_by := {group_by})"
    meals.execute(f"""
        create table t as select * replace ({verdict} as verdict) from meals;
        create table model as from {train.replace("{}", "(from t where day(day) < 2)")}
    """)
    for days in ("2 and 2", "3 and 11", "40 and 50", "12 and 20"):
        meals.execute(f"""
            create or replace table model as from update_model(
                'model', '(from t where day(day) between {days} order by salt)'
            )
        """)
    whole = meals.sql(f"from {train.replace('{}', 't')}")
    assert meals.table("model").types == whole.types
    assert rows(meals, "from model") == whole.fetchall()


def test_late_rows_are_learned_and_named(meals):
    meals.execute(f"create table model as from train_classifier('meals', 'verdict', {ORDERED})")
    [(before,)] = rows(meals, "select rows_used from model")
    late = "(from meals where verdict is not null and day(day) = 3 limit 5)"
    [(used, note)] = rows(meals, f"select rows_used, note from update_model('model', '{late}')")
    assert used == before + 5 and note.startswith("5 rows were learned after")


def test_recent_rows_count_for_more(db):
    db.execute("create table t as select n as day, 'x' as x, n < 100 as y from range(200) t(n)")
    for sign, expected in [("", False), ("-", True)]:
        model = f"(from train_classifier('(select {sign}day as day, x, y from t)', 'y', {ORDERED}))"
        assert rows(db, f"select distinct prediction from predict($${model}$$, 't')") == [
            (expected,)
        ]


def test_a_group_that_only_said_yes_gets_a_graded_chance(db):
    db.execute("""
        create table t as select 'rice' as dish, true as liked from range(5);
        create table model as from train_classifier('t', 'liked', algorithm := 'ftrl')
    """)
    [(rice,), (new,)] = rows(
        db,
        "select probability from class_probabilities('model', "
        "$$(select unnest(['rice', 'new']) as dish)$$) where label",
    )
    assert 1 > rice > new > 0.5


@pytest.mark.parametrize("verdict", ["verdict", "verdict = 'yes'", "7"])
def test_the_sql_form_predicts_the_same(meals, disagreements, verdict):
    meals.execute(f"""
        create table t as select * replace ({verdict} as verdict) from meals;
        create table model as
        from train_classifier('(from t where dish_id < 15)', 'verdict', algorithm := 'ftrl')
    """)
    assert disagreements("model", "t") == 0


def test_l1_leaves_noise_out_of_the_model(meals):
    meals.execute("""
        create table model as from train_classifier(
            $$(select dish_id % 2 = 0 as is_even, child::text as noise, verdict = 'yes' as y from meals)$$,
            'y', algorithm := 'ftrl', options := {l1: 10}
        )
    """)
    assert rows(meals, "from importance('model')") == [("is_even", 1), ("noise", 0)]
    assert "noise" not in rows(meals, "from model_sql('model')")[0][0]


def test_the_units_of_a_number_do_not_matter(meals):
    def chances(salt):
        data = f"(select rowid as day, {salt} as salt, verdict from meals)"
        model = f"(from train_classifier('{data}', 'verdict', {ORDERED}))"
        return [
            p for (p,) in rows(meals, f"select probability from predict($${model}$$, '{data}')")
        ]

    assert chances("salt * 1e9 + 1e12") == pytest.approx(chances("salt"))


def test_an_id_is_named_and_has_no_importance(db):
    db.execute("""
        create table t as select n as order_id, n % 2 as x, n % 2 as y from range(100) t(n);
        create table model as from train_classifier('t', 'y', algorithm := 'ftrl')
    """)
    assert "order_id" in rows(db, "select note from model")[0][0]
    assert rows(db, "from importance('model')") == [("x", 1), ("order_id", 0)]


def test_it_cross_validates(meals):
    [(value, baseline)] = rows(
        meals,
        f"select avg(value), avg(baseline) from cross_validate('meals', 'verdict', {ORDERED}) "
        "where metric = 'log_loss'",
    )
    assert value < baseline


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("model", "select * rename (salt as slat) from meals", r"'salt' \(the nearest is 'slat'\)"),
        ("model", "select * replace (true as verdict) from meals", "was VARCHAR in training"),
        ("model", "select * replace (null::date as day) from meals", "cannot be NULL"),
        ("model", "select * replace (day::text as day) from meals", "must hold dates"),
        ("model", "select * replace (1e200 as salt) from meals", "beyond 1e"),
        ("(from model union all from model)", "from meals", "one model for each group"),
        ("(from train_classifier('meals', 'verdict', 'id3'))", "from meals", "one of 'id3'"),
        ("meals", "from meals", "must hold model rows"),
    ],
)
def test_a_bad_update_is_refused(meals, model, data, message):
    meals.execute(f"create table model as from train_classifier('meals', 'verdict', {ORDERED})")
    with pytest.raises(duckdb.Error, match=message):
        rows(meals, f"from update_model($${model}$$, $$({data})$$)")
