"""Weeks and kitchens: small cases by hand, and every hard rule on generated catalogues."""

import duckdb
import numpy as np
import pandas as pd
import pytest

COURSES = ["staple", "main", "side", "drink"]


@pytest.fixture
def lunches(db):
    """Every dish has 100 kcal in 100 g. Only the least liked has calcium."""
    db.execute("""
        create table foods as
        from (values
            ('rice', 'staple', 0.9, 0), ('bun', 'staple', 0.8, 0), ('pork', 'main', 0.9, 0),
            ('fish', 'main', 0.7, 0), ('tofu', 'main', 0.1, 300)
        ) t(item, course, liking, calcium),
            (select 'lunch' as meal, 100 as energy, 50 as min_grams, 200 as max_grams);
        create table targets as
        from (values ('energy', 300, null::int, null::int)) t(nutrient, target, at_least, at_most)
    """)
    return db


def servings(db, days=3, options="null"):
    db.execute(
        f"create or replace table plan as from plan_menu('foods', 'targets', {days}, options := {options})"
    )
    return dict(db.sql("select item, count(*) from plan group by item").fetchall())


def verdict(db):
    [(status,)] = db.sql("select distinct status from plan").fetchall()
    return status


def test_the_best_liked_are_served_as_often_as_they_may_be(lunches):
    assert servings(lunches) == {"rice": 2, "bun": 1, "pork": 2, "fish": 1}
    assert verdict(lunches) == "ok"


def test_a_floor_brings_in_just_enough_of_a_disliked_dish(lunches):
    lunches.execute("insert into targets values ('calcium', null, 190, null)")
    assert servings(lunches) == {"rice": 2, "bun": 1, "pork": 2, "tofu": 1}
    assert verdict(lunches) == "ok"


def test_an_upper_limit_holds_and_the_missed_floor_is_named(lunches):
    # Two days of 100 g give 600 mg of the 900 wanted.
    lunches.execute("insert into targets values ('calcium', null, 300, 310)")
    assert servings(lunches)["tofu"] in (2, 3)
    assert lunches.sql("select distinct grams from plan where item = 'tofu'").fetchall() == [(100,)]
    assert verdict(lunches) in ("calcium 33.3% below its floor", "tofu served 3 times, not 2")


def test_a_missing_course_is_named(lunches):
    servings(lunches, options="{required_courses: {lunch: ['staple', 'soup']}}")
    assert verdict(lunches) == "lunch has no soup on every day"


def test_a_food_is_served_only_on_its_day(lunches):
    lunches.execute("alter table foods add day int; update foods set day = 2 where item = 'pork'")
    servings(lunches)
    assert lunches.sql("select day from plan where item = 'pork'").fetchall() == [(2,)]


def test_of_equal_dishes_the_less_salty_is_served(lunches):
    lunches.execute("""
        alter table foods add sodium int; alter table targets add keep_low int;
        update foods set liking = 0.9, sodium = if(item in ('rice', 'pork'), 900, 10) where item <> 'tofu';
        insert into targets (nutrient, keep_low) values ('sodium', 1200)
    """)
    assert servings(lunches, days=2) == {"bun": 2, "fish": 2}


def test_liking_does_not_take_sodium_over_its_ceiling_but_a_floor_does(lunches):
    lunches.execute("""
        alter table foods add sodium int; alter table targets add keep_low int;
        update foods set sodium = if(item in ('pork', 'tofu'), 100, 0);
        update foods set liking = 0.2 where item = 'fish';
        insert into targets (nutrient, keep_low) values ('sodium', 60)
    """)
    assert servings(lunches, days=2) == {"rice": 2, "pork": 1, "fish": 1}
    lunches.execute("insert into targets (nutrient, at_least) values ('calcium', 400)")
    assert servings(lunches, days=2)["tofu"] == 2
    assert verdict(lunches) == "ok"


def test_dishes_made_of_the_same_share_a_meal_only_to_meet_a_rule(lunches):
    lunches.execute("""
        alter table foods add made_of text;
        update foods set made_of = map {'rice': 'rice; Egg', 'pork': 'egg;pork', 'tofu': 'egg'}[item];
        update foods set liking = 0.85 where item = 'bun'
    """)
    assert servings(lunches, days=1) == {"bun": 1, "pork": 1}
    lunches.execute("""
        delete from foods where item = 'bun'; insert into targets values ('calcium', null, 300, null)
    """)
    assert servings(lunches, days=1) == {"rice": 1, "tofu": 1}
    assert verdict(lunches) == "ok"


def test_a_dish_is_repeated_before_a_meal_is_left_empty(lunches):
    lunches.execute("""
        insert into foods values ('pear', 'fruit', 0.5, 0, 'snack', 10, 50, 50);
        update targets set nutrient = 'calcium', target = 1
    """)
    assert servings(lunches, days=3)["pear"] == 3
    assert verdict(lunches) == "pear served 3 times, not 2"


def test_a_meal_with_nothing_allowed_leaves_its_share_to_the_others(lunches):
    lunches.execute("insert into foods values ('pear', 'fruit', 0.5, 0, 'snack', 100, 50, 200)")
    servings(lunches, options="{allowed: '(select item from foods where course <> ''fruit'')'}")
    assert verdict(lunches) == "no snack on every day"


def test_an_empty_list_of_allowed_items_allows_nothing(lunches):
    assert servings(lunches, options="{allowed: '(select item from foods where false)'}") == {
        None: 1
    }
    assert verdict(lunches) == "no food is allowed and has every nutrient known"


def test_the_papers_days_are_different_sets_of_dishes(lunches):
    servings(lunches, days=5, options="{method: 'paper'}")
    sets = lunches.sql("select distinct list(item order by item) from plan group by day")
    assert len(sets.fetchall()) == 5


def test_the_kitchen_cooks_for_the_child_who_cannot_have_the_favourites(lunches):
    lunches.execute("""
        create table needs as from targets, range(10) t(child_id);
        create table allowed as select child_id, item from foods, range(10) t(child_id)
        where child_id > 0 or item in ('bun', 'tofu')
    """)
    cooked = lunches.sql(
        "select item from choose_dishes('foods', 'needs', per_meal := 3, days := 1, options := {allowed: 'allowed'})"
    )
    assert {"bun", "tofu"} < {item for (item,) in cooked.fetchall()}


def test_a_groups_members_are_found_under_any_name(lunches):
    lunches.execute("""
        insert into targets values ('calcium', null, 150, null);
        create table needs as select *, row_number() over () as line
        from targets, (values ('安', 1), ('波', 1), ('成', 2)) t(姓名, class)
    """)
    call = "from choose_dishes('foods', '{}', 2, 1, group_by := ['class']) where item = 'tofu'"
    assert len(lunches.sql(call.format("needs")).fetchall()) == 2
    with pytest.raises(duckdb.Error, match="twice"):
        lunches.sql(call.format("(select * exclude (姓名) from needs)")).fetchall()


@pytest.mark.parametrize("name", ["energy", "kcal", "能量(千卡)"])
@pytest.mark.parametrize(("at_least", "at_most"), [(500, 800), (400, 9999), ("null", 800)])
def test_any_range_of_energy_is_shared_among_the_meals(db, name, at_least, at_most):
    # Calcium takes 700 kcal, and comes most easily from a large breakfast.
    db.execute(f"""
        create table foods as
        select meal || n as item, meal, 100 as "{name}", if(meal = 'lunch', 50, 100) as calcium,
            50 as min_grams, 250 as max_grams
        from unnest(['breakfast', 'lunch']) t(meal), range(3) r(n);
        create table targets as
        from (values ('{name}', {at_least}, {at_most}), ('calcium', 500, null))
            t(nutrient, at_least, at_most)
    """)
    servings(db, days=2)
    assert verdict(db) == "ok"
    shares = db.sql("select sum(grams) filter (meal = 'lunch') / sum(grams) from plan group by day")
    assert shares.fetchall() == [pytest.approx((37 / 64,), abs=0.05)] * 2


def catalogue(db, seed):
    """Two classes of four children, each allergic to a random part of the dishes."""
    random = np.random.default_rng(seed)
    count = [6, 25, 60][seed % 3]
    dishes = pd.DataFrame(
        {
            "item": range(count),
            "course": random.choice(COURSES, count),
            "energy": random.uniform(40, 300, count),
            "zinc": np.where(random.random(count) < 0.1, np.nan, random.lognormal(0, 1, count)),
            "min_grams": random.choice([20, 35, 55], count),
        }
    )
    dishes["max_grams"] = dishes.min_grams + random.choice([0, 100, 250], count)
    allowed = pd.DataFrame(
        [
            (child, item, random.random())
            for child in range(8)
            for item in range(count)
            if random.random() > 0.12 * (child % 4)
        ],
        columns=["child_id", "item", "liking"],
    )
    db.register("dishes", dishes)
    db.register("allowed", allowed)
    db.execute("""
        create table foods as from dishes, unnest(['breakfast', 'lunch', 'snack']) t(meal);
        create table needs as
        select child_id // 4 as class_id, * from range(8) t(child_id),
            (values ('energy', 900, null, null), ('zinc', null, 5, 8)) n(nutrient, target, at_least, at_most)
    """)


def plan_classes(db, per_meal, more="", order=""):
    options = f"{{allowed: '(from allowed {order})', moves: 3000{more}}}"
    db.execute(f"""
        create or replace table pool as
        from choose_dishes('(from foods {order})', 'needs', {per_meal}, group_by := ['class_id'], options := {options})
        join foods using (meal, item);
        create or replace table plan as
        from plan_menu('(from pool {order})', 'needs', group_by := ['class_id', 'child_id'], options := {options})
    """)


BREACHES = """
    with served as (from plan left join dishes using (item) where item is not null)
    select 'allergy' from served anti join allowed using (child_id, item)
    union select 'not cooked' from served anti join pool using (class_id, day, meal, item)
    union select 'cap' from pool group by class_id, day, meal having count(*) > $per_meal
    union select 'bounds' from served where grams not between min_grams and max_grams
    union select 'step' from served where grams % 10 <> 0 and min_grams < max_grams
    union select 'unknown nutrient' from served where zinc is null
    union select 'meal size' from served group by child_id, day, meal having sum(grams) > 450 or count(*) > 3
    union select 'limit' from served group by child_id, day having sum(grams * zinc / 100) > 8
    union select 'course' from served where $has_courses group by child_id, day, meal, course having count(*) > 1
    union select 'status' from served group by child_id
    having (sum(grams * zinc / 100) / 5 < 5) <> bool_and(status like '%zinc%')
        or (abs(sum(grams * energy / 100) / 5 / 900 - 1) > 0.03) <> bool_and(status ~ 'energy [0-9]')
    union select 'unnamed repeat' from served group by child_id, item
    having count(*) > 2 and not bool_and(status like '%' || item || ' served%')
"""


@pytest.mark.parametrize(("seed", "method"), [*enumerate(["paper"] * 3 + ["anneal"] * 9)])
def test_no_hard_rule_is_ever_broken_and_every_miss_is_named(db, seed, method):
    catalogue(db, seed)
    per_meal = [2, 8][seed % 2]
    plan_classes(db, per_meal, f", method: '{method}'")
    assert (
        db.execute(BREACHES, {"per_meal": per_meal, "has_courses": method == "anneal"}).fetchall()
        == []
    )
    assert db.sql("select count(distinct child_id), count(item) > 100 from plan").fetchall() == [
        (8, True)
    ]


def test_row_order_and_threads_do_not_change_a_plan(db):
    catalogue(db, 2)
    plans = []
    for threads, order in ((1, "order by item"), (4, "order by item desc")):
        db.execute(f"set threads = {threads}")
        plan_classes(db, 6, order=order)
        plans.append(db.sql("from plan order by all").fetchall())
    assert plans[0] == plans[1]
    assert db.sql("select avg((status = 'ok')::int) > 0.8 from plan").fetchall() == [(True,)]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            "insert into targets values ('calcium', null, 9, 8)",
            "null",
            "'calcium' has an at_least above",
        ),
        (
            "alter table foods add day date default '2026-01-01'",
            "null",
            "counts the days of the plan",
        ),
        ("alter table foods drop meal", "null", "missing: 'meal'"),
        ("select 1", "{required_courses: {lunhc: ['main']}}", "Did you mean 'lunch'"),
        ("select 1", "{meal_shares: {breakfast: 0.3}}", "no share for 'lunch'"),
        ("update targets set nutrient = 'calcium'", "{meal_shares: {lunch: 1}}", "needs the nutr"),
        ("select 1", "{min_dishes: 4}", "above max_dishes"),
    ],
)
def test_bad_input_is_refused(lunches, change, options, message):
    lunches.execute(change)
    with pytest.raises(duckdb.Error, match=message):
        servings(lunches, options=options)
