"""Plans from random catalogues, checked against what the test itself put in the files."""

import random
from collections import Counter, defaultdict

from tests.meals.kindergarten import PLAIN, child, dish, files

SPELLINGS = {
    "milk": ["milk", "牛奶", "Dairy"],
    "egg": ["Eggs", "鸡蛋"],
    "soy": ["SOY", "大豆"],
    "fish": ["fish", "鱼类"],
    "wheat": ["gluten", "小麦"],
}
RATED = ["results.meal_nutrition", "results.dish_recommendations"]


def typed(draw, allergens):
    separator = draw.choice([";", ", ", "、", "，", " / ", " "])
    return separator.join(draw.choice(SPELLINGS[name]) for name in allergens)


def random_catalogue(draw, class_id):
    """Return dishes with their true allergens. The first four each have a fault."""
    holds = {
        f"{class_id}-{n}": draw.sample(list(SPELLINGS), draw.randint(0, 2))
        for n in range(draw.choice([5, 7, 12, 25]))
    }
    dishes = [
        dish(
            name,
            allergens=typed(draw, allergens) or "none",
            meals=draw.choice(["早餐、午餐", "Lunch, Dinner", "breakfast;snack", "晚餐 点心"]),
            course=draw.choice(["主食", "main", "soup", ""]),
            min_grams=draw.choice([15, 30, 55]),
            max_grams=draw.choice([75, 120, 250]),
            zinc=draw.choice([0.3, 0.6, 9]),
            calcium=draw.uniform(0, 200),
        )
        for name, allergens in holds.items()
    ]
    dishes[0]["allergens"], dishes[1]["iron"], dishes[2]["is_available"] = "", "", False
    dishes[3]["energy"] = PLAIN["energy"] * 4.184
    holds[f"{class_id}-0"] = list(SPELLINGS)
    return {row["dish_id"]: row for row in dishes}, holds


def test_no_plan_breaches_a_hard_rule(build_project):
    draw = random.Random(1)
    dishes, holds, avoids, children = {}, {}, {}, [child("odd", allergies="kiwi")]
    for class_id in range(20):
        own_dishes, own_holds = random_catalogue(draw, f"k{class_id}")
        dishes |= own_dishes
        holds |= own_holds
        for name in (f"c{class_id}-{n}" for n in range(5)):
            avoids[name] = draw.sample(list(SPELLINGS), draw.randint(0, 3))
            children += [child(name, class_id=f"k{class_id}", allergies=typed(draw, avoids[name]))]
    project = files(children, dishes.values(), "dishes_per_meal = 4\ndays = 2")
    # Each class is held to a catalogue of its own, so that one build tries twenty.
    project["sql/staging/meal_allowed.sql"] = (
        "select class_id, child_id, dish_id as item, liking "
        "from {{ ref('marts.dish_preferences') }} where starts_with(dish_id, class_id || '-')"
    )
    db = build_project(project, "meals")

    plan = db.sql("select child_id, class_id, day, meal, dish_id, grams from results.meal_plan")
    zinc, weights, cooked = Counter(), Counter(), defaultdict(set)
    for child_id, class_id, day, meal, dish_id, grams in plan.fetchall():
        served = dishes[dish_id]
        assert not set(avoids[child_id]) & set(holds[dish_id])
        assert not dish_id.endswith(("-1", "-2", "-3"))
        assert served["min_grams"] <= grams <= served["max_grams"] and grams % 10 == 0
        zinc[child_id, day] += grams * served["zinc"] / 100
        weights[child_id, day, meal] += grams
        cooked[class_id, day, meal].add(dish_id)
    assert max(zinc.values()) <= 12 + 1e-9
    assert max(weights.values()) <= 450
    assert max(map(len, cooked.values())) == 4

    status = db.table("results.meal_plan_status").df().set_index("child_id")
    fed = {child_id for child_id, _ in zinc}
    assert len(status) == 101 and "kiwi" in status.detail["odd"]
    assert set(status.index[status.status != "no plan"]) == fed and len(fed) > 70
    assert not status.detail.str.contains("has no vegetable").any()


def test_a_meal_has_one_egg_dish_and_a_repeated_dish_is_named(build_project):
    dishes = [
        dish("d1", name="Pancake", course="staple", max_repeats=9),
        dish("d2", name="Boiled egg", course="side", max_repeats=9),
        dish("d3", name="Greens", course="side", max_repeats=9, energy=100, carbohydrate=11),
        dish("d4", name="Pear", course="fruit", meals="snack", max_repeats=1),
    ]
    recipes = "dish_id,ingredient,grams\nd1,flour,30\nd1,egg,15\nd1,water,55\n"
    ratings = "child_id,dish_id,rated_on,rating\n" + "".join(
        f"a,{dish_id},2026-03-02,{rating}\n" for dish_id, rating in (("d2", 5), ("d3", 1))
    )
    project = files([child("a")], dishes, "days = 2\nmeals = ['breakfast', 'snack']")
    project |= {"raw/recipes.csv": recipes, "raw/dish_ratings.csv": ratings}
    db = build_project(project, "results.meal_plan_status")
    served = db.sql("select distinct name from results.meal_plan order by name").fetchall()
    assert served == [("Greens",), ("Pancake",), ("Pear",)]
    [(detail,)] = db.sql("select detail from results.meal_plan_status").fetchall()
    assert "Pear served 2 times, not 1" in detail


def test_few_and_faulty_ratings_still_steer_the_plan(build_project):
    dishes = [dish(f"d{n}", max_repeats=15, sodium="" if n == 0 else 90) for n in range(6)]
    lines = [
        f"{name},d{n},2026-03-02,{5 if (n < 3) == (name == 'a') else 1}"
        for name in "ab"
        for n in range(6)
    ]
    lines += ["a,d5,2026-03-03,55", "gone,d1,2026-03-02,5", "a,d4,2026-04-01,5"]
    ratings = "\n".join(["child_id,dish_id,rated_on,rating", *lines])
    project = files([child(name) for name in ("a", "b", "new")], dishes)
    db = build_project(project | {"raw/dish_ratings.csv": ratings}, RATED)

    def served(name):
        query = "select distinct dish_id from results.meal_plan where child_id = ?"
        return {dish_id for (dish_id,) in db.execute(query, [name]).fetchall()}

    assert served("a") <= {"d0", "d1", "d2"} and served("b") <= {"d3", "d4", "d5"}
    assert served("new")
    reasons = "select distinct reason from results.dish_recommendations where child_id = 'new'"
    assert db.sql(reasons).fetchall() == [("popular",)]
    assert len(db.table("checks.meal_rows_left_out")) == 2
    sodium = (
        "select amount from results.meal_nutrition where nutrient = 'sodium' and child_id = 'a'"
    )
    assert db.sql(sodium).fetchall() == [(None,)]

    own_plan = "select 'a' child_id, date '2026-03-09' as day, 'lunch' meal, 'd1' dish_id, 90 grams"
    db = build_project(
        {"sql/results/meal_plan.sql": own_plan},
        ["results.meal_plan_status", "results.kitchen_orders"],
    )
    status = dict(db.sql("select child_id, status from results.meal_plan_status").fetchall())
    assert status == {"a": "rules missed", "b": "no plan", "new": "no plan"}
    assert db.sql("select class_id, grams from results.kitchen_orders").fetchall() == [("A", 90)]
