"""A generated kindergarten: 100 children, their ratings, and a catalogue of Chinese dishes.

The ingredients' figures are from the USDA National Nutrient Database for Standard Reference,
Release 28, which is in the public domain. The recipes are written for this sample.
"""

import csv
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from duckgrove.pipelines.applications.meals import NUTRIENT_UNITS

Row = dict[str, Any]

_CLASS_SIZE = 25
_CLASS_AGES = (("小班", 3), ("中班", 4), ("大班", 5), ("学前班", 6))
_SCHOOL_DAYS = 40
# The ingredients are weighed raw. These shares are assumed to outlast cooking.
_KEPT_IN_COOKING = {"vitamin_c": 0.7, "vitamin_b1": 0.85, "vitamin_b2": 0.9, "vitamin_a": 0.9}
_RAW_COURSES = ("fruit", "drink")
_OUT_OF_SEASON = ("西瓜", "桃", "清蒸鲈鱼片")
# As parents write them, with what they mean. Each hundred children has one of each.
_ALLERGIES = (
    *((typed, {"milk"}) for typed in ("牛奶", "Milk", "乳糖不耐受", "dairy", "对牛奶过敏")),
    *((typed, {"egg"}) for typed in ("鸡蛋", "Eggs", "蛋清过敏")),
    *((typed, {"crustaceans"}) for typed in ("虾、蟹", "shrimp")),
    ("花生", {"peanut"}),
    ("Peanuts, tree nuts", {"peanut", "tree_nuts"}),
    ("海鲜", {"fish", "crustaceans", "molluscs"}),
    ("鱼", {"fish"}),
    ("大豆", {"soy"}),
    ("小麦", {"gluten"}),
    ("牛奶，鸡蛋", {"milk", "egg"}),
    ("芝麻/花生", {"sesame", "peanut"}),
)
_DAILY_COURSES = ("staple", "staple", "main", "main", "vegetable", "vegetable", "side", "drink")


def generate(seed: int, children: int = 100) -> dict[str, pa.Table]:
    """Return the sources. Dates count back from the coming Monday, so nobody outgrows them."""
    random = np.random.default_rng(seed)
    monday = date.today() + timedelta(7 - date.today().weekday())
    dishes, recipes = _catalogue()
    pupils, avoided = _children(random, children, monday)
    return {
        "children": pa.Table.from_pylist(pupils),
        "dishes": pa.Table.from_pylist(dishes),
        "recipes": pa.Table.from_pylist(recipes),
        "dish_ratings": _ratings(random, pupils, avoided, dishes, recipes, monday),
    }


def _read(name: str) -> list[Row]:
    with Path(__file__).with_name(f"meals_{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _catalogue() -> tuple[list[Row], list[Row]]:
    pantry = {row["ingredient"]: row for row in _read("ingredients")}
    dishes, recipes = [], []
    for number, dish in enumerate(_read("dishes"), 1):
        dish_id = f"D{number:03}"
        parts = {
            name: float(grams) for name, grams in map(str.split, dish.pop("recipe").split(";"))
        }
        recipes += [{"dish_id": dish_id, "ingredient": k, "grams": v} for k, v in parts.items()]
        allergens = {word for name in parts for word in pantry[name]["allergens"].split(";")}
        kept = {} if dish["course"] in _RAW_COURSES else _KEPT_IN_COOKING
        nutrients = {}
        for nutrient in NUTRIENT_UNITS:
            amounts = [float(pantry[name][nutrient]) for name in parts]
            mean = np.average(amounts, weights=list(parts.values()))
            nutrients[nutrient] = round(float(mean) * kept.get(nutrient, 1), 3)
        dishes.append(
            {"dish_id": dish_id, **dish, **nutrients}
            | {name: int(dish[name]) for name in ("min_grams", "max_grams", "max_repeats")}
            | {
                "allergens": ";".join(sorted(allergens - {""})) or "none",
                "is_available": dish["name"] not in _OUT_OF_SEASON,
            }
        )
    return dishes, recipes


def _children(
    random: np.random.Generator, count: int, monday: date
) -> tuple[list[Row], list[set[str]]]:
    children, avoided = [], []
    places = random.permutation(count) % 100
    for number in range(count):
        group = number // _CLASS_SIZE
        grade, years = _CLASS_AGES[group % len(_CLASS_AGES)]
        age = years + random.uniform(0.03, 0.97)
        is_boy = random.random() < 0.5
        height = (76.3 + 6.65 * age + 0.8 * is_boy) * random.normal(1, 0.04)
        bmi = 15.4 * random.lognormal(0, 0.085)
        place = places[number]
        typed, meant = _ALLERGIES[place] if place < len(_ALLERGIES) else (None, set())
        avoided.append(meant)
        children.append(
            {
                "child_id": f"C{number + 1:03}",
                "class_id": f"{grade}{group // len(_CLASS_AGES) + 1}",
                "sex": "男" if is_boy else "女",
                "born_on": monday - timedelta(round(age * 365.25)),
                "height_cm": round(height, 1),
                "weight_kg": round(bmi * (height / 100) ** 2, 1),
                "allergies": typed or ("无" if place % 3 == 0 else None),
            }
        )
    return children, avoided


def _ratings(
    random: np.random.Generator,
    children: list[Row],
    avoided: list[set[str]],
    dishes: list[Row],
    recipes: list[Row],
    monday: date,
) -> pa.Table:
    """A rating adds the dish's appeal, the class's taste, the child's own and the day's mood."""
    count, classes = len(children), np.arange(len(children)) // _CLASS_SIZE
    ids = np.array([dish["dish_id"] for dish in dishes])
    courses = np.array([dish["course"] for dish in dishes])
    flavours = {name: random.normal(size=4) for name in sorted({r["ingredient"] for r in recipes})}
    profile = np.zeros((len(dishes), 4))
    for row in recipes:
        if row["ingredient"] != "水":
            profile[ids == row["dish_id"]] += row["grams"] * flavours[row["ingredient"]]
    profile /= np.linalg.norm(profile, axis=1, keepdims=True)
    appeal = random.normal(0.35, 0.55, len(dishes)) - 0.5 * (courses == "vegetable")
    of_class = random.normal(0, 0.35, (classes[-1] + 1, len(dishes)))[classes]
    taste = 3 + appeal + of_class + random.normal(0, 0.8, (count, 4)) @ profile.T
    is_safe = np.array(
        [[not own.intersection(d["allergens"].split(";")) for d in dishes] for own in avoided]
    )

    earlier = [monday - timedelta(back) for back in range(8, 8 + 2 * _SCHOOL_DAYS)]
    days = [day for day in earlier if day.weekday() < 5][:_SCHOOL_DAYS]
    tables = []
    for day in days:
        is_served = np.zeros((classes[-1] + 1, len(dishes)), bool)
        for course in (*_DAILY_COURSES, "fruit", "soup"):
            picks = random.choice(np.flatnonzero(courses == course), len(is_served))
            is_served[np.arange(len(is_served)), picks] = True
        is_rated = is_served[classes] & is_safe & (random.random(taste.shape) < 0.6)
        who, what = np.nonzero(is_rated)
        felt = taste[who, what] + random.normal(0, 0.6, len(who))
        columns = {
            "child_id": [children[place]["child_id"] for place in who],
            "dish_id": ids[what],
            "rated_on": pa.array([day] * len(who), pa.date32()),
            "rating": np.clip(felt.round(), 1, 5).astype(np.int32),
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)
