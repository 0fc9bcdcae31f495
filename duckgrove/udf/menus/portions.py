"""`match_portions` and `portion_convergence`: one meal for each group."""

import math
from typing import Any

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags, Floats, Ints
from duckgrove.udf.menus.evolution import NO_DISH, Meal, Plans, evolve, refine
from duckgrove.udf.menus.options import PortionOptions, PortionRequest
from duckgrove.udf.menus.tables import Foods, Keyed, Targets, every_group
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Key, Rows
from duckgrove.udf.stopping import check

# The paper runs again until it has enough distinct plans, which few foods may never give.
_MOST_RUNS_A_PLAN = 4
# Refinement follows at least this many leads, however few plans are wanted.
_LEADS = 8

# A plan's foods, their grams, and its error.
Plan = tuple[Ints, Floats, float]


def portion_table(
    food_rows: Rows, target_rows: Rows, request: PortionRequest, threads: int, stop: Flags
) -> list[dict[str, list[Any]]]:
    target_rows.require(["target"], "`targets`")
    targets, keys, options = (
        Targets(target_rows, ["target", "weight"]),
        request.group_by,
        request.options,
    )
    foods = Foods(food_rows, targets.nutrients)
    food_groups, target_groups = Keyed(food_rows, keys), Keyed(target_rows, keys)
    is_paper = options.method == "paper" or request.view == "convergence"
    least = options.min_dishes or (min(2, request.dishes) if is_paper else request.dishes)

    def solve(key: Key) -> dict[str, list[Any]]:
        target, weight = targets.of(target_groups[key])
        weight = np.where(np.isnan(weight), 1, weight)
        counts = ~np.isnan(target) & (weight > 0)
        if (target[counts] == 0).any():
            raise GroveError("A target must be above zero, since the error is a share of it.")
        rows = foods.in_order(food_groups[key])
        supply = foods.per_gram[rows][:, counts] / target[counts]
        is_known = ~np.isnan(supply).any(axis=1)
        rows = rows[is_known]
        meal = Meal(
            np.ascontiguousarray(supply[is_known]),
            weight[counts],
            foods.low[rows],
            foods.high[rows],
            least,
        )
        status = "no targets" if not counts.any() else "ok"
        if len(rows) < least:
            status = f"too few foods: {len(rows)} with every nutrient known, and {least} are needed"
        if request.view == "convergence":
            errors = _convergence(meal, request.dishes, options) if status == "ok" else []
            return {
                "key": [key] * len(errors),
                "generation": [*range(1, len(errors) + 1)],
                "error": errors,
            }
        plans = (
            best_plans(meal, request.dishes, request.plans, options, stop) if status == "ok" else []
        )
        found: list[tuple[Any, ...]] = [
            (key, number, foods.items[item], grams, error, status)
            for number, (dishes, portions, error) in enumerate(plans, 1)
            for item, grams in zip(
                foods.item[rows[dishes]].tolist(), portions.tolist(), strict=True
            )
        ] or [(key, None, None, None, None, status)]
        names = ["key", "plan", "item", "grams", "error", "status"]
        return dict(zip(names, map(list, zip(*found, strict=True)), strict=True))

    tables = {"`foods`": (food_rows, food_groups), "`targets`": (target_rows, target_groups)}
    return spread(solve, every_group(keys, tables), threads)


def best_plans(
    meal: Meal, dishes: int, count: int, options: PortionOptions, stop: Flags
) -> list[Plan]:
    """Return up to `count` plans with different dishes, best first."""
    is_paper, dishes = options.method == "paper", min(dishes, len(meal.low))
    count = min(
        count, sum(math.comb(len(meal.low), size) for size in range(meal.min_dishes, dishes + 1))
    )
    kept = Plans.empty(count if is_paper else max(count, _LEADS), dishes)
    history = np.empty(options.generations)
    for run in range(_MOST_RUNS_A_PLAN * count if is_paper else options.restarts):
        check(stop)
        seed = (options.seed + 7919 * run) % 2**32
        if is_paper:
            evolve(meal, kept, options.population, history, seed)
            if np.isfinite(kept.errors).all():
                break
        else:
            # A run's own best is refined apart, or the earlier runs' plans would crowd it out.
            own = Plans.empty(1, dishes)
            own.dishes[0, : meal.min_dishes], own.is_searched[0] = (
                np.arange(meal.min_dishes)[::-1],
                False,
            )
            evolve(meal, own, options.population, history, seed)
            refine(meal, own, stop)
            if not (kept.dishes == own.dishes).all(axis=1).any():
                place = kept.errors.argmax()
                kept.dishes[place], kept.grams[place], kept.errors[place] = (
                    own.dishes[0],
                    own.grams[0],
                    own.errors[0],
                )
                kept.is_searched[place] = False
    if not is_paper:
        refine(meal, kept, stop)
    best = [
        place
        for place in np.argsort(kept.errors, kind="stable")[:count]
        if np.isfinite(kept.errors[place])
    ]
    served = kept.dishes != NO_DISH
    return [
        (
            kept.dishes[place, served[place]][::-1],
            kept.grams[place, served[place]][::-1],
            float(kept.errors[place]),
        )
        for place in best
    ]


def _convergence(meal: Meal, dishes: int, options: PortionOptions) -> list[float]:
    history = np.empty(options.generations)
    evolve(
        meal, Plans.empty(1, min(dishes, len(meal.low))), options.population, history, options.seed
    )
    return history.tolist()
