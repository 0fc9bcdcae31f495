"""Which rules a week's plan misses, and by how much, in words."""

from collections.abc import Iterator

import numpy as np

from duckgrove.udf.arrays import Flags
from duckgrove.udf.menus.catalogue import Catalogue
from duckgrove.udf.menus.week import EMPTY, SHARE_TOLERANCE, Plan, Week


def status(catalogue: Catalogue, week: Week, meal_names: list[str], plan: Plan) -> str:
    misses = [
        *_nutrients(catalogue, week, meal_names, plan),
        *_courses(catalogue, week, meal_names, plan),
        *_repeats(catalogue, week, plan),
    ]
    return "; ".join(misses) or "ok"


def _nutrients(
    catalogue: Catalogue, week: Week, meal_names: list[str], plan: Plan
) -> Iterator[str]:
    needs, by_meal = week.needs, plan.amounts(week).sum(axis=2)
    average = by_meal.sum(axis=(0, 1)) / week.days
    for at in np.flatnonzero(average < needs.floors * (1 - 1e-9)):
        yield f"{catalogue.nutrients[at]} {_percent(1 - average[at] / needs.floors[at])} below its floor"
    for at in np.flatnonzero(average > needs.ceilings * (1 + 1e-9)):
        yield f"{catalogue.nutrients[at]} {_percent(average[at] / max(needs.ceilings[at], 1e-9) - 1)} above its ceiling"
    if not needs.energy:
        return
    energy = by_meal[:, :, needs.energy_at]
    daily = energy.sum(axis=1, keepdims=True)
    astray = np.abs(daily[:, 0] / needs.energy - 1)
    if (is_astray := astray > needs.day_tolerance).any():
        yield f"energy up to {_percent(astray.max())} off its target on {_days(is_astray)}"
    astray = np.abs(energy / np.maximum(daily, 1e-9) - week.meals["share"])
    for meal in np.flatnonzero(astray.max(axis=0) > SHARE_TOLERANCE):
        days = _days(astray[:, meal] > SHARE_TOLERANCE)
        yield f"{meal_names[meal]} up to {100 * astray[:, meal].max():.1f} points off its share of energy on {days}"


def _courses(catalogue: Catalogue, week: Week, meal_names: list[str], plan: Plan) -> Iterator[str]:
    dishes = plan.dishes.reshape(week.days, len(week.meals), -1)
    counts = (dishes != EMPTY).sum(axis=2)
    filled = np.bitwise_or.reduce(
        np.where(dishes != EMPTY, week.offers["fills"][dishes], 0), axis=2
    )
    for meal, name in enumerate(meal_names):
        least = week.meals["min_dishes"][meal]
        if (is_empty := counts[:, meal] == 0).any():
            yield f"no {name} on {_days(is_empty)}"
        if (is_short := (counts[:, meal] < least) & ~is_empty).any():
            yield f"{name} has fewer than {least} dishes on {_days(is_short)}"
        for bit, course in enumerate(catalogue.required_courses(name)):
            if (lacks := (filled[:, meal] >> bit & 1 == 0) & ~is_empty).any():
                yield f"{name} has no {course} on {_days(lacks)}"


def _repeats(catalogue: Catalogue, week: Week, plan: Plan) -> Iterator[str]:
    served = week.offers[plan.dishes[plan.dishes != EMPTY]]
    counts = np.bincount(served["item"])[served["item"]]
    over = {
        (item, count, most)
        for item, count, most in zip(served["item"], counts, served["max_repeats"], strict=True)
        if count > most
    }
    for item, count, most in sorted(over):
        yield f"{catalogue.items[item]} served {count} times, not {most}"


def _days(is_missed: Flags) -> str:
    days = (np.flatnonzero(is_missed) + 1).tolist()
    return (
        "every day"
        if is_missed.all()
        else f"day{'s' * (len(days) > 1)} {', '.join(map(str, days))}"
    )


def _percent(share: float) -> str:
    return f"{max(share, 0.001):.1%}"
