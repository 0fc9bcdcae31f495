"""Small hand-written files for the meals application."""

import csv
import io

from duckgrove.pipelines.applications.meals import NUTRIENT_UNITS

# The planned week starts on Monday 9 March.
SETTINGS = "[meals]\nas_of = 2026-03-04\n"
PLAIN = dict(
    zip(NUTRIENT_UNITS, (140, 5, 4, 21, 80, 1, 0.5, 4, 40, 0.08, 0.08, 6, 90), strict=False)
)


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def child(child_id, **own):
    return {"child_id": child_id, "class_id": "A", "sex": "M", "born_on": "2021-03-01"} | own


def dish(dish_id, **own):
    usual = {"name": "dish", "meals": "breakfast;lunch;dinner", "allergens": "none"}
    return {"dish_id": dish_id, **usual, **PLAIN} | own


def files(children, dishes, settings=""):
    return {
        "raw/children.csv": table(children),
        "raw/dishes.csv": table(dishes),
        "duckgrove.toml": SETTINGS + settings,
    }
