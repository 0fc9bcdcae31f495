"""The paper's week: each meal's best dish sets by plain differential evolution, one a day."""

import numpy as np

from duckgrove.udf.arrays import Flags
from duckgrove.udf.menus.evolution import Meal
from duckgrove.udf.menus.options import PortionOptions
from duckgrove.udf.menus.portions import best_plans
from duckgrove.udf.menus.week import EMPTY, Plan, Week
from duckgrove.udf.options import parse_options


def paper_week(week: Week, seed: int, stop: Flags) -> Plan:
    """It knows nothing of courses or repeats, but it is cut down to keep every hard limit."""
    plan, first, needs = Plan.empty(week), week.first_offers(), week.needs
    options, counts = (
        parse_options(PortionOptions, {"method": "paper", "seed": seed}),
        needs.aims > 0,
    )
    taken: set[tuple[int, ...]] = set()
    for sitting in range(len(plan.dishes)):
        place = sitting % len(week.meals)
        offers, rules = week.offers[first[sitting] : first[sitting + 1]], week.meals[place]
        if not len(offers):
            continue
        supply = week.per_gram[offers["row"]][:, counts] / (needs.aims[counts] * rules["share"])
        # The paper's weights are lost. Energy counts for three nutrients here.
        weights = np.where(
            (np.arange(len(counts)) == needs.energy_at) & (needs.energy > 0), 3.0, 1.0
        )
        least = min(int(rules["min_dishes"]), len(offers))
        meal = Meal(
            np.ascontiguousarray(supply),
            weights[counts],
            offers["low"].copy(),
            offers["high"].copy(),
            least,
        )
        found = best_plans(meal, int(rules["max_dishes"]), week.days, options, stop)
        keys = [(place, *offers["item"][dishes].tolist()) for dishes, _, _ in found]
        best = next(
            (rank for rank, key in enumerate(keys) if key not in taken),
            sitting // len(week.meals) % len(found),
        )
        taken.add(keys[best])
        dishes, grams, _ = found[best]
        plan.dishes[sitting, : len(dishes)] = first[sitting] + dishes
        plan.grams[sitting, : len(dishes)] = (np.rint(grams / week.step) * week.step).clip(
            meal.low[dishes], meal.high[dishes]
        )
    _cut_to_limits(week, plan)
    return plan


def _cut_to_limits(week: Week, plan: Plan) -> None:
    """Take a step at a time from the dish that does most to break a limit."""
    while True:
        amounts = plan.amounts(week)
        heavy = np.flatnonzero(plan.grams.sum(axis=1) > week.max_meal_grams)
        over = np.argwhere(amounts.sum(axis=(1, 2)) > week.needs.limits)
        if len(heavy):
            sitting, slot = heavy[0], plan.grams[heavy[0]].argmax()
        elif len(over):
            day, nutrient = over[0]
            meal, slot = divmod(amounts[day, :, :, nutrient].argmax(), plan.grams.shape[1])
            sitting = day * len(week.meals) + meal
        else:
            return
        plan.grams[sitting, slot] -= week.step
        if plan.grams[sitting, slot] < week.offers["low"][plan.dishes[sitting, slot]] - 1e-9:
            plan.dishes[sitting, slot], plan.grams[sitting, slot] = EMPTY, 0
