"""Allergies as parents type them, and labels as kitchens do."""

import duckdb
import pytest

from duckgrove.pipelines.checks import ChecksFailed
from tests.meals.kindergarten import child, dish, files

TYPED = {
    "MILK": "milk",
    "Eggs": "egg",
    "牛奶、鸡蛋": "egg;milk",
    "牛奶，鸡蛋；花生": "egg;milk;peanut",
    "对牛奶和鸡蛋过敏": "egg;milk",
    "牛奶鸡蛋": "egg;milk",
    "牛奶\u3000虾": "crustaceans;milk",
    "milk egg": "egg;milk",
    "soy milk": "milk;soy",
    "Peanuts & tree-nuts": "peanut;tree_nuts",
    "tree_nuts|sesame": "sesame;tree_nuts",
    "nuts": "peanut;tree_nuts",
    "fish/shellfish": "crustaceans;fish;molluscs",
    "shellfish": "crustaceans;molluscs",
    "鱿鱼": "molluscs",
    "海鲜类": "crustaceans;fish;molluscs",
    "Cow’s milk allergy (severe)": "milk",
    "ＭＩＬＫ": "milk",
    "fish\x01\u200begg": "egg;fish",
    "milk\nwheat": "gluten;milk",
    "乳糖不耐受": "milk",
    "no eggs": "egg",
    "": "none",
    "无": "none",
    "None": "none",
    "N/A": "none",
    "-": "none",
    **dict.fromkeys(
        [
            *("芒果", "mlik", "milk; kiwi", "eggplant", "蚕豆", "牛奶等", "?", "yes", "过敏"),
            *("不详", "rice milk", "甲鱼", "🥜", "milk, 花粉", "not sure"),
        ]
    ),
}
LABELS = {
    ("Rice", "none"): [],
    ("Rice", "无"): [],
    ("Rice", ""): None,
    ("Rice", "-"): None,
    ("Rice", "N/A"): None,
    ("Rice", "no milk"): None,
    ("Rice", "mlik"): None,
    ("Rice", "egg; mango"): None,
    ("Rice", "May contain Peanuts"): ["peanut"],
    ("Rice", "含乳制品、蛋类"): ["egg", "milk"],
    ("番茄炒蛋", "none"): ["egg"],
    ("Eggplant", "none"): [],
    ("鱼香肉丝", "none"): [],
    ("Fortified soy milk", "soy"): ["soy"],
    ("高钙豆奶", "大豆"): ["soy"],
}


def test_cells_are_read_or_stop_the_child(build_project):
    children = [child(f"c{n}", allergies=text) for n, text in enumerate(TYPED)]
    children += [
        child("twice", allergies="milk"),
        child("twice", allergies="egg"),
        child("second column", allergies="无", **{"Other allergy": "fish"}),
        child("in a note", notes="花生过敏"),
        child("ticked", allergies="milk", **{"Egg allergy": "yes", "是否过敏": "是"}),
        child("unticked", **{"Egg allergy": "no", "是否过敏": "否"}),
        child("only a tick", **{"是否过敏": "是"}),
        child("graded", allergies="milk", **{"Egg allergy": "severe"}),
        child("plain note", notes="likes milk"),
    ]
    dishes = [dish(f"d{n}", name=name, allergens=text) for n, (name, text) in enumerate(LABELS)]
    dishes += [dish("recipe"), dish("traces", **{"May contain": "sesame"})]
    recipes = {"raw/recipes.csv": "dish_id,ingredient,grams\nrecipe,Butter,5\n"}
    db = build_project(
        files(children, dishes) | recipes, ["marts.child_profiles", "staging.meal_dishes"]
    )

    read = dict(db.sql("select child_id, allergens from marts.child_profiles").fetchall())
    assert {text: read[f"c{n}"] for n, text in enumerate(TYPED)} == TYPED
    others = [read[name] for name in ("twice", "second column", "in a note", "plain note")]
    assert others == ["egg;milk", "fish", "peanut", "none"]
    ticks = [read[name] for name in ("ticked", "unticked", "only a tick", "graded")]
    assert ticks == ["egg;milk", "none", None, None]
    stopped = "from marts.child_profiles where problem like 'allergy not recognised%'"
    assert len(db.sql(stopped)) == list(TYPED.values()).count(None) + 2

    held = dict(db.sql("select dish_id, allergens from staging.meal_dishes").fetchall())
    assert {case: held[f"d{n}"] for n, case in enumerate(LABELS)} == LABELS
    assert (held["recipe"], held["traces"]) == (["milk"], ["sesame"])


def test_the_check_stops_a_plan_that_went_round_the_rules(build_project):
    children = [
        child("milk", allergies="牛奶"),
        child("mango", allergies="mango"),
        child("free"),
    ]
    dishes = [dish("safe"), dish("dairy", allergens="Dairy"), dish("blank", allergens="")]
    everything = "select child_id, dish_id from {{ source('children') }}, {{ source('dishes') }}"
    with pytest.raises(ChecksFailed) as failure:
        build_project(
            files(children, dishes) | {"sql/results/meal_plan.sql": everything},
            "checks.meal_allergy_breaches",
        )
    assert failure.value.tables == ["checks.meal_allergy_breaches"]

    with duckdb.connect(build_project.folder / "failed_checks.duckdb") as db:
        found = db.sql("select child_id, dish_id from checks.meal_allergy_breaches").fetchall()
    assert set(found) == {("milk", "dairy"), ("milk", "blank")} | {
        ("mango", name) for name in ("safe", "dairy", "blank")
    }
