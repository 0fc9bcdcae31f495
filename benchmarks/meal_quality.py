"""How well the meals application feeds generated children from random catalogues of USDA's dishes.

    python benchmarks/meal_quality.py DATA/tasks/dishes.parquet --catalogues 5 --children 200

Each child's nutrients are recomputed here, from the plan's grams and USDA's figures.
"""

import argparse
import shutil
import tempfile
import time
import tomllib
from pathlib import Path

import duckdb
import pandas as pd
from pyarrow import parquet

from duckgrove.pipelines.build import build
from duckgrove.pipelines.sample.meals import generate
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE

SETTINGS = Path(__file__).parent.parent / "examples" / "usda_dishes" / "duckgrove.toml"
FLOORS = [
    *("protein", "calcium", "iron", "zinc", "selenium"),
    *("vitamin_a", "vitamin_b1", "vitamin_b2", "vitamin_c"),
]


def write_project(folder: Path, dishes: pd.DataFrame, children: int, seed: int) -> None:
    """Write the example's project, with the dishes under the headers of USDA's workbook."""
    headers = tomllib.loads(SETTINGS.read_text(encoding="utf-8"))["sources"]["dishes"]["columns"]
    headers |= {"item": headers["dish_id"], "category": "WWEIA Category description"}
    (folder / "raw").mkdir()
    shutil.copy(SETTINGS, folder)
    as_published = dishes.assign(retinol=float("nan")).rename(columns=headers)
    as_published.to_parquet(folder / "raw" / "fndds.parquet", index=False)
    parquet.write_table(generate(seed, children)["children"], folder / "raw" / "children.parquet")


def assess(db: duckdb.DuckDBPyConnection, dishes: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each child: their allergens, and whether the plan feeds them."""
    plan, needs, children = (
        db.table(name).df()
        for name in ("results.meal_plan", "marts.child_needs", "marts.child_profiles")
    )
    per_gram = dishes.set_index(dishes["item"].astype(str)).select_dtypes("number") / 100
    served = per_gram.loc[plan["dish_id"]].reset_index(drop=True).mul(plan["grams"], axis=0)
    daily = served.groupby([plan["child_id"], plan["day"]]).sum()
    children = children.set_index("child_id")
    mean = daily.groupby("child_id").mean().reindex(children.index)
    need, low, high, limit = (
        needs.pivot(index="child_id", columns="nutrient", values=name).reindex(children.index)
        for name in ("need", "at_least", "average_at_most", "at_most")
    )
    # Fat must be in its range both in grams and as a share of the energy served.
    scaled_fat = mean["fat"] * need["energy"] / mean["energy"]
    is_fed = (
        (mean["energy"] / need["energy"]).between(0.95, 1.05)
        & mean["fat"].between(low["fat"], high["fat"])
        & scaled_fat.between(low["fat"], high["fat"])
        & (mean[FLOORS] >= 0.9 * need[FLOORS]).all(axis=1)
    )
    highest = daily.groupby("child_id").max().reindex(children.index)[limit.columns]
    return children[["allergens"]].assign(
        is_fed=is_fed, is_over=(highest > limit + 1e-6).any(axis=1), sodium=mean["sodium"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dishes", type=Path)
    parser.add_argument("--catalogues", type=int, default=5)
    parser.add_argument("--size", type=int, default=300, help="dishes drawn for a catalogue")
    parser.add_argument("--children", type=int, default=200)
    arguments = parser.parse_args()
    every_dish, results = pd.read_parquet(arguments.dishes), []
    for seed in range(arguments.catalogues):
        dishes = every_dish.sample(arguments.size, random_state=seed)
        with tempfile.TemporaryDirectory() as name:
            write_project(Path(name), dishes, arguments.children, seed)
            start = time.perf_counter()
            build(Path(name), ["results.meal_plan"])
            seconds = time.perf_counter() - start
            build(Path(name), ["marts.child_profiles"])
            with duckdb.connect(Path(name) / WAREHOUSE_FILE, read_only=True) as db:
                results.append(assess(db, dishes))
        print(f"Catalogue {seed}: {results[-1]['is_fed'].mean():.1%} fed, in {seconds:.1f} s")
    children = pd.concat(results)
    by_allergen = children.assign(allergen=children["allergens"].str.split(";")).explode("allergen")
    summary = by_allergen.groupby("allergen").agg(
        children=("is_fed", "size"),
        share_fed=("is_fed", "mean"),
        over_a_limit=("is_over", "sum"),
        sodium_mg=("sodium", "mean"),
    )
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main()
