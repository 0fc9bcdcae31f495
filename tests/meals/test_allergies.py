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
    "不含坚果": "peanut;tree_nuts",
    "對雞蛋與鮮奶嚴重過敏": "egg;milk",
    "魷魚、貝類": "crustaceans;molluscs",
    "疑似花生过敏": "peanut",
    "possibly sesame, can't eat eggs": "egg;sesame",
    "gluten-free": "gluten",
    "1.牛奶 2.虾": "crustaceans;milk",
    "沒有過敏": "none",
    "": "none",
    "无": "none",
    "None": "none",
    "N/A": "none",
    "-": "none",
    **dict.fromkeys(
        [
            *("芒果", "mlik", "milk; kiwi", "eggplant", "蚕豆", "牛奶等", "?", "yes", "过敏"),
            *("不详", "rice milk", "甲鱼", "🥜", "milk, 花粉", "not sure"),
            *("maybe", "疑似", "penut", "牛奶不过敏", "无，芒果", "milk and possibly others", "2"),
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
    ("Rice", "不含坚果"): None,
    ("Rice", "nut free"): None,
    ("Rice", "none (may contain nuts)"): None,
    ("Rice", "含雞蛋與乳製品"): ["egg", "milk"],
    ("清蒸鱈魚", "沒有"): ["fish"],
    ("Cheesecake", "milk"): ["egg", "milk"],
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
MEALS = {
    "下午茶": "afternoon_snack",
    "早餐、午點": "breakfast;afternoon_snack",
    "上午": "morning_snack",
    "中午 晚上": "lunch;dinner",
    "點心": "snack",
}
COURSES = {
    ("dish", "Carbs"): "staple",
    ("dish", "Meat dishes"): "main",
    ("dish", "Entrée"): "main",
    ("dish", "Veggies"): "vegetable",
    ("dish", "湯類"): "soup",
    ("米饭", "Specials"): "specials",
    ("米饭", ""): "staple",
    ("Fried noodles", ""): "staple",
    ("Rice milk", ""): "",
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
        child("no peanuts", notes="No peanuts"),
        child("不吃", notes="不吃鸡蛋"),
        child("coeliac", notes="coeliac"),
        child("no nap", notes="no nap", bus="yes"),
        child("tick list", sesame="√", soy="no"),
        child("Lin 1", name="Lin Yi", allergies="egg"),
        child("Lin 2", name="lin yi"),
    ]
    dishes = [dish(f"d{n}", name=name, allergens=text) for n, (name, text) in enumerate(LABELS)]
    dishes += [dish("recipe"), dish("traces", **{"May contain": "sesame"})]
    dishes += [dish("listed", 配料="大米、花生", Sesame="yes", **{"Soy free": "yes"})]
    dishes += [dish("twice", allergens="egg"), dish("twice")]
    dishes += [dish(f"m{n}", meals=text) for n, text in enumerate(MEALS)]
    dishes += [dish(f"k{n}", name=name, course=text) for n, (name, text) in enumerate(COURSES)]
    recipes = {"raw/recipes.csv": "dish_id,ingredient,grams\nrecipe,Butter,5\nRECIPE,Egg,5\n"}
    db = build_project(
        files(children, dishes) | recipes, ["marts.child_profiles", "checks.meal_rows_left_out"]
    )

    read = dict(db.sql("select child_id, allergens from marts.child_profiles").fetchall())
    assert {text: read[f"c{n}"] for n, text in enumerate(TYPED)} == TYPED
    others = [read[name] for name in ("twice", "second column", "in a note", "plain note")]
    assert others == ["egg;milk", "fish", "peanut", "none"]
    ticks = [read[name] for name in ("ticked", "unticked", "only a tick", "graded")]
    assert ticks == ["egg;milk", "none", None, None]
    notes = [read[name] for name in ("no peanuts", "不吃", "coeliac", "no nap", "tick list")]
    assert notes == ["peanut", "egg", "gluten", "none", "sesame"]
    assert len(db.sql("from marts.child_profiles where problem like '%two ids%'")) == 2
    stopped = "from marts.child_profiles where problem like 'allergy not recognised%'"
    assert len(db.sql(stopped)) == list(TYPED.values()).count(None) + 2

    held = dict(db.sql("select dish_id, allergens from staging.meal_dishes").fetchall())
    assert {case: held[f"d{n}"] for n, case in enumerate(LABELS)} == LABELS
    assert (held["recipe"], held["traces"]) == (["milk"], ["sesame"])
    assert held["listed"] == ["peanut", "sesame"]

    found = db.table("staging.meal_dishes").df().set_index("dish_id")
    assert "twice" in found.problem["twice"]
    assert {text: ";".join(found.meals[f"m{n}"]) for n, text in enumerate(MEALS)} == MEALS
    courses = found.course.fillna("")
    assert {case: courses[f"k{n}"] for n, case in enumerate(COURSES)} == COURSES
    assert db.sql("select row from checks.meal_rows_left_out").fetchall() == [("RECIPE",)]


def test_rows_under_a_merged_id_stop_the_build(build_project):
    project = files(
        [child("a", allergies="milk"), {"allergies": "peanut"}],
        [dish("rice", allergens="soy"), {"allergens": "egg"}],
    )
    recipes = {"raw/recipes.csv": "dish_id,ingredient,grams\nrice,Rice,50\n,Butter,5\n"}
    with pytest.raises(ChecksFailed, match=r"(?s)(?=.*peanut)(?=.*egg)(?=.*Butter)"):
        build_project(project | recipes, "checks.meal_rows_without_an_id")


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


def test_a_quoted_cell_hides_phone_numbers_and_emails(build_project):
    children = [
        child("a", allergies="egg (mum: 139 0555 8888)", notes=""),
        child("b", allergies="", notes="peanut allergy, 13905559999 or li@example.com"),
        child("c", allergies="milk", notes=""),
    ]
    db = build_project(files(children, [dish("rice")]), ["marts.child_profiles"])
    rows = db.sql("select allergies, allergens, problem from marts.child_profiles").fetchall()
    assert [row[:2] for row in rows] == [
        ("egg (mum: [hidden])", None),
        ("peanut allergy, [hidden] or [hidden]", None),
        ("milk", "milk"),
    ]
    assert "139" not in str(rows) and "example" not in str(rows)
