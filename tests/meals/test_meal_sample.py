"""The sample's results, recomputed from its raw files, and the example of USDA's dishes."""

import pytest

from benchmarks.meal_quality import assess
from duckgrove.pipelines.sample.meals import generate


def test_the_catalogue_follows_from_its_recipes():
    dishes = {dish["name"]: dish for dish in generate(1, 25)["dishes"].to_pylist()}
    assert len(dishes) >= 120
    # 42 g of rice, at USDA's 365 kcal in 100 g, and 58 g of water.
    assert dishes["米饭"]["energy"] == pytest.approx(153.3)
    assert dishes["木须肉"]["allergens"] == "egg;gluten;soy"
    assert (dishes["高钙豆奶"]["calcium"], dishes["高钙豆奶"]["allergens"]) == (123, "soy")


def test_every_allergy_group_is_fed(sample):
    dishes = sample.sql("select dish_id as item, * from raw.dishes").df()
    children = assess(sample, dishes)
    assert len(children) == 100 and not children.is_over.any()
    assert children.groupby("allergens").is_fed.mean().min() >= 0.95


def test_lunches_and_dinners_have_their_courses(sample):
    meals = sample.sql(
        "select list(course order by course) from results.meal_plan "
        "where meal in ('lunch', 'dinner') group by child_id, day, meal"
    ).fetchall()
    assert meals == [(["main", "staple", "vegetable"],)] * 1000


def test_no_meal_has_two_egg_dishes_and_sodium_is_within_its_ceiling(sample):
    eggs = sample.sql(
        "select count(*) from results.meal_plan where contains(name, '蛋') group by child_id, day, meal"
    )
    assert set(eggs.fetchall()) == {(1,)}
    sodium = sample.sql("select is_met from results.meal_nutrition where nutrient = 'sodium'")
    assert sodium.fetchall() == [(True,)] * 100


def test_orders_and_shopping_add_up_to_the_plan(sample):
    plan, orders, shopping = (
        sample.sql(f"select sum(grams) from results.{name}").fetchall()[0][0]
        for name in ("meal_plan", "kitchen_orders", "shopping_list")
    )
    assert plan == orders == pytest.approx(shopping, abs=5)
    unlisted = sample.sql(
        "from results.kitchen_orders as orders join marts.child_profiles as child using (class_id) "
        "where contains(child.allergens, 'milk') and contains(orders.allergens, 'milk') "
        "and contains(never_serve_to, child_id) is not true"
    )
    assert unlisted.fetchall() == []


def test_the_methods_beat_their_baselines(sample):
    overall = "select variant, precision from results.recommender_ablation where period is null"
    precision = dict(sample.sql(overall).fetchall())
    [(base_rate,)] = sample.sql(
        "select max(base_rate) from results.recommender_ablation"
    ).fetchall()
    assert precision["all stages"] > precision["popular only"] > base_rate
    fat = "select method, mean_error from results.meal_method_comparison where measure = 'fat'"
    errors = dict(sample.sql(fat).fetchall())
    assert errors["plan"] < errors["paper"]
    curve = sample.sql("select error from results.meal_convergence order by generation").fetchall()
    assert curve == sorted(curve, reverse=True) and curve[-1] < curve[0]


def test_the_example_maps_usdas_workbook(public_data, build_project, example_project):
    [workbook] = (public_data / "meals" / "usda_fndds_2019_2020").glob("*.xlsx")
    children = generate(1, 25)["children"]
    build_project.write({"raw/fndds.xlsx": workbook, "raw/children.csv": children})
    db = example_project("usda_dishes", select="staging.meal_servings")
    milk = "select distinct calcium, allergens from staging.meal_servings where name = 'Soy milk'"
    assert db.sql(milk).fetchall() == [(97, ["soy"])]
