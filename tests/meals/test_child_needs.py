"""Needs and growth, by hand and against pygrowup."""

import pytest
from pygrowup import Observation

from duckgrove.pipelines.checks import ChecksFailed
from duckgrove.pipelines.scaffold import start_project
from tests.meals.kindergarten import SETTINGS, child, dish, files

MARTS = ["marts.child_needs", "marts.child_profiles"]
CHILDREN = [
    child("unmeasured"),
    child("usual", height_cm=110, weight_kg=18),
    child("heavy", height_cm=120, weight_kg=32),
    child("thin", sex="女", born_on="2022-09-09", height_cm=90, weight_kg=9.8),
    child("metres", height_cm=1.1, weight_kg=18),
    child("jin", height_cm=110, weight_kg=37),
    child("weight alone", weight_kg=180),
    child("worked check", born_on="2010-06-22", height_cm=171.4, weight_kg=126.4),
    child("turns four", born_on="2022-03-09"),
    child("still three", born_on="2022-03-10"),
    child("baby", born_on="2025-12-01"),
    child("unborn", born_on="2031-03-01"),
    child("no sex", sex="1"),
    child("twins"),
    child("twins", sex="F"),
]


def needs(db, child_id, column="need"):
    query = f"select nutrient, {column} from marts.child_needs where child_id = ?"
    return dict(db.execute(query, [child_id]).fetchall())


def test_needs_and_growth(build_project):
    db = build_project(files(CHILDREN, [dish("rice")]), MARTS)
    assert needs(db, "unmeasured")["energy"] == 1400
    # WHO's median boy of 60.25 months is 110.04 cm tall, with a BMI of 15.21.
    base = -388.19 + 3.68 * 5.021 + 15
    median = base + 12.66 * 110.04 + 20.46 * 15.21 * 1.1004**2
    own = base + 12.66 * 110 + 20.46 * 18
    assert needs(db, "usual")["energy"] == pytest.approx(1400 * own / median, abs=0.5)
    assert needs(db, "heavy")["energy"] == 1540
    assert needs(db, "thin")["energy"] == 1080
    assert needs(db, "metres") == needs(db, "jin") == needs(db, "unmeasured")
    assert needs(db, "unmeasured", "at_least")["fat"] == pytest.approx(1400 * 0.2 / 9, abs=1e-3)
    assert needs(db, "unmeasured", "at_most")["vitamin_a"] == 900
    assert [needs(db, name)["calcium"] for name in ("still three", "turns four")] == [600, 800]

    profiles = db.table("marts.child_profiles").df().set_index("child_id")
    thin = Observation("female", age_in_days=1277)
    assert profiles.height_z["thin"] == pytest.approx(float(thin.lhfa(90)), abs=0.02)
    assert profiles.bmi_z["thin"] == pytest.approx(float(thin.bmifa(9.8 / 0.81)), abs=0.02)
    assert profiles.growth_flag.dropna().to_dict() == {
        "heavy": "obesity",
        "thin": "stunting; wasting",
        "worked check": "obesity",
    }
    assert profiles.bmi_z["worked check"] == 4.21
    assert "180" in profiles.measurement_problem["weight alone"]
    assert "metres" in profiles.measurement_problem["metres"]
    assert "斤" in profiles.measurement_problem["jin"]
    assert set(profiles.problem.dropna().index) == {"baby", "unborn", "no sex", "twins"}


def test_settings_and_edited_tables(build_project):
    settings = 'standard = "us"\nmeals = ["lunch"]\n'
    settings += "meal_shares = {breakfast = 30, lunch = 40, dinner = 30}"
    project = files(CHILDREN[:2], [dish("rice", retinol=5)], settings)
    db = build_project(project, "marts.child_needs")
    assert needs(db, "usual")["energy"] == pytest.approx(0.4 * 1406.17, abs=0.05)
    assert needs(db, "usual")["calcium"] == 400
    limits = needs(db, "usual", "at_most")
    assert (limits["vitamin_a"], limits["retinol"]) == (None, 360)

    start_project(build_project.folder)
    packaged = (build_project.folder / "templates/nutrient_references.csv").read_text("utf-8")
    row = "china,calcium,any,4,7,any,800"
    edited = {"raw/nutrient_references.csv": packaged.replace(row, row[:-3] + "600")}
    db = build_project(edited | {"duckgrove.toml": SETTINGS}, "marts.child_needs")
    assert needs(db, "usual")["calcium"] == 600

    gapped = {"raw/nutrient_references.csv": packaged.replace(row, row.replace("4,7", "6,7"))}
    with pytest.raises(ChecksFailed, match="calcium"):
        build_project(gapped, "marts.child_needs")
