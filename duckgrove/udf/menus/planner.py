"""`plan_menu` and `choose_dishes`: a week for each group, as columns."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Flags
from duckgrove.udf.menus.annealing import anneal
from duckgrove.udf.menus.assessment import status
from duckgrove.udf.menus.catalogue import FIGURES, Catalogue
from duckgrove.udf.menus.options import WeekRequest
from duckgrove.udf.menus.paper import paper_week
from duckgrove.udf.menus.pool import choose_pool, gather_diets
from duckgrove.udf.menus.week import EMPTY
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Key, Rows, is_scalar

Columns = dict[str, list[Any]]


def week_table(
    foods: Rows,
    targets: Rows,
    allowed: Rows | None,
    request: WeekRequest,
    threads: int,
    stop: Flags,
) -> list[Columns]:
    keys = request.group_by
    if request.view == "menu":
        catalogue = Catalogue(foods, targets, allowed, keys, request)
        return spread(lambda key: _menu(catalogue, key, request, stop), catalogue.groups, threads)
    catalogue = Catalogue(foods, targets, allowed, [*keys, *_person(targets, request)], request)
    members = defaultdict(list)
    for key in catalogue.groups:
        members[key[: len(keys)]].append(key)
    return spread(
        lambda key: _pool(catalogue, key, members[key], request, stop), list(members), threads
    )


def _person(targets: Rows, request: WeekRequest) -> list[str]:
    """Return the option `person`, or else the column of `targets` that tells members apart."""
    keys = [key.lower() for key in request.group_by]
    if person := request.options.person:
        return [] if person.lower() in keys else [person]
    others = [
        name
        for name in targets.names
        if name.lower() not in [*keys, "nutrient", *FIGURES] and is_scalar(targets[name].type)
    ]
    ids = [name for name in others if re.fullmatch(r".*_id|person|child", name.lower())]
    if len(ids) == 1:
        return ids

    def distinct(*columns: str) -> int:
        return len(targets.groups([name for name in [*keys, *columns] if name in targets])[1])

    if distinct("nutrient") == targets.count:
        return []
    # A row number would also tell the rows apart, but nobody has all their nutrients under it.
    members = targets.count / len(targets.codes("nutrient")[1]) if "nutrient" in targets else 0
    return [
        name
        for name in sorted(others)
        if distinct(name, "nutrient") == targets.count and distinct(name) < 2 * members
    ][:1]


def _menu(catalogue: Catalogue, key: Key, request: WeekRequest, stop: Flags) -> Columns:
    posed, options = catalogue.week(key), request.options
    verdict = posed
    if not isinstance(posed, str):
        week, meal_names = posed
        week = week.offering(week.offers)
        if options.method == "paper":
            plan = paper_week(week, options.seed, stop)
        else:
            plan, _ = anneal(week, options.moves, options.seed, stop)
        verdict, is_served = status(catalogue, week, meal_names, plan), plan.dishes != EMPTY
        if is_served.any():
            order = np.argsort(plan.dishes[is_served])
            columns = _columns(
                catalogue, key, week.offers[plan.dishes[is_served][order]], meal_names
            )
            return columns | {
                "grams": plan.grams[is_served][order].round(9).tolist(),
                "status": [verdict] * len(order),
            }
    blank: Columns = {name: [None] for name in ("day", "meal", "item", "grams")}
    return blank | {"key": [key], "status": [verdict]}


def _pool(
    catalogue: Catalogue, key: Key, members: list[Key], request: WeekRequest, stop: Flags
) -> Columns:
    diets = gather_diets(week for week in map(catalogue.week, members) if not isinstance(week, str))
    if not diets:
        return {"key": [], "day": [], "meal": [], "item": []}
    fullest, meal_names, _ = max(diets, key=lambda diet: len(diet.meal_names))
    for week, own, _ in diets:
        if not set(own) <= set(meal_names):
            raise GroveError("The members of a group must have the same meals in `foods`.")
        # A member who has no food for some meal numbers the sittings differently.
        day, meal = np.divmod(week.offers["sitting"], len(own))
        places = np.array([meal_names.index(name) for name in own])
        week.offers["sitting"] = day * len(meal_names) + places[meal]
    alike = [diet._replace(week=diet.week._replace(meals=fullest.meals)) for diet in diets]
    options = request.options
    cooked = choose_pool(alike, request.per_meal, options.moves, options.seed, stop)
    return _columns(catalogue, key, cooked, meal_names)


def _columns(catalogue: Catalogue, key: Key, offers: Array, meal_names: list[str]) -> Columns:
    day, meal = np.divmod(offers["sitting"], len(meal_names))
    return {
        "key": [key] * len(offers),
        "day": (day + 1).tolist(),
        "meal": [meal_names[place] for place in meal.tolist()],
        "item": [catalogue.items[item] for item in offers["item"].tolist()],
    }
