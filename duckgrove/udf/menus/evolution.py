"""Kernels that choose a meal's dishes and grams: differential evolution, and exact refinement.

`supply` is foods by nutrients: what a gram gives, as a share of the target. A plan's error is the
sum of weight x |supplied - 1|. A plan lists its foods in falling order, so NO_DISH comes last.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Flags, Floats, Ints

NO_DISH = -1
_CROSSOVER = 0.7

_entry = njit(cache=True, nogil=True, error_model="numpy")
_lean = njit(error_model="numpy", no_cpython_wrapper=True, _nrt=False)


class Meal(NamedTuple):
    supply: Floats
    weights: Floats
    low: Floats
    high: Floats
    min_dishes: int


class Plans(NamedTuple):
    """The best distinct dish sets so far, in no order. A free place has an infinite error."""

    dishes: Ints
    grams: Floats
    errors: Floats
    is_searched: Flags

    @classmethod
    def empty(cls, count: int, dishes: int) -> "Plans":
        shape = (count, dishes)
        return cls(
            np.full(shape, NO_DISH),
            np.zeros(shape),
            np.full(count, np.inf),
            np.ones(count, np.bool_),
        )


@_entry
def evolve(meal: Meal, kept: Plans, population: int, history: Floats, seed: int) -> None:
    """Run DE/best/1/bin once, note each generation's least error, and keep its best survivors."""
    np.random.seed(seed)
    size = kept.dishes.shape[1]
    # Genes lie in [0, 1): a food and its grams for each dish, and last the number of dishes.
    genes, errors = np.empty((population + 1, 2 * size + 1)), np.empty(population)
    dishes, grams, trial, best = np.empty(size, np.int64), np.empty(size), genes[population], 0
    for member in range(population):
        for gene in range(len(trial)):
            genes[member, gene] = np.random.random()
        errors[member] = _decode(meal, genes[member], dishes, grams)
        best = member if errors[member] < errors[best] else best
    for generation in range(len(history)):
        scale = 0.5 + 0.5 * np.random.random()
        for member in range(population):
            first = second = member
            while first == member:
                first = int(np.random.random() * population)
            while second == member or second == first:  # noqa: SIM109
                second = int(np.random.random() * population)
            forced = int(np.random.random() * len(trial))
            for gene in range(len(trial)):
                value = genes[member, gene]
                if gene == forced or np.random.random() < _CROSSOVER:
                    value = genes[best, gene] + scale * (genes[first, gene] - genes[second, gene])
                trial[gene] = value if 0 <= value < 1 else np.random.random()
            error = _decode(meal, trial, dishes, grams)
            if error <= errors[member]:
                for gene in range(len(trial)):
                    genes[member, gene] = trial[gene]
                errors[member] = error
                best = member if error < errors[best] else best
        history[generation] = errors[best]
    for member in range(population):
        _keep(kept, dishes, grams, _decode(meal, genes[member], dishes, grams))


@_entry
def refine(meal: Meal, kept: Plans, stop: Flags) -> None:
    """Give each kept plan exact grams, and try each change of one dish, until none is better."""
    size, food_count = kept.dishes.shape[1], len(meal.low)
    base, dishes, grams = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    table = np.empty((len(meal.weights) + 2 * size, size + 3))
    active = np.empty(size, np.int64)
    while not stop[0]:
        chosen = -1
        for place in range(len(kept.errors)):
            if not kept.is_searched[place] and (
                chosen < 0 or kept.errors[place] < kept.errors[chosen]
            ):
                chosen = place
        if chosen < 0:
            return
        kept.is_searched[chosen] = True
        for slot in range(size):
            base[slot] = kept.dishes[chosen, slot]
        for changed in range(size):
            for food in range(NO_DISH, food_count):
                for slot in range(size):
                    dishes[slot] = food if slot == changed else base[slot]
                count = _put_in_order(dishes, grams)
                if count >= meal.min_dishes:
                    _keep(
                        kept, dishes, grams, _best_grams(meal, dishes[:count], grams, table, active)
                    )


@_lean
def _decode(meal: Meal, genes: Floats, dishes: Ints, grams: Floats) -> float:
    size = len(dishes)
    count = meal.min_dishes + int(genes[2 * size] * (size - meal.min_dishes + 1))
    for slot in range(size):
        food = int(genes[2 * slot] * len(meal.low))
        dishes[slot] = food if slot < count else NO_DISH
        grams[slot] = meal.low[food] + genes[2 * slot + 1] * (meal.high[food] - meal.low[food])
    if _put_in_order(dishes, grams) < count:
        return np.inf
    error = 0.0
    for nutrient, weight in enumerate(meal.weights):
        supplied = 0.0
        for slot in range(count):
            supplied += grams[slot] * meal.supply[dishes[slot], nutrient]
        error += weight * abs(supplied - 1)
    return error


@_lean
def _put_in_order(dishes: Ints, grams: Floats) -> int:
    """Sort a plan and count its dishes. One that has a food twice counts none."""
    for end in range(1, len(dishes)):
        for slot in range(end, 0, -1):
            if dishes[slot] > dishes[slot - 1]:
                dishes[slot], dishes[slot - 1] = dishes[slot - 1], dishes[slot]
                grams[slot], grams[slot - 1] = grams[slot - 1], grams[slot]
    count = 0
    while count < len(dishes) and dishes[count] != NO_DISH:
        if count and dishes[count] == dishes[count - 1]:
            return 0
        count += 1
    return count


@_lean
def _keep(kept: Plans, dishes: Ints, grams: Floats, error: float) -> None:
    """Put a plan in the place of the same dishes, or else of the worst plan, if it is better."""
    replaced, is_known = 0, False
    for place in range(len(kept.errors)):
        is_known = True
        for slot in range(len(dishes)):
            is_known &= kept.dishes[place, slot] == dishes[slot]
        if is_known or kept.errors[place] > kept.errors[replaced]:
            replaced = place
        if is_known:
            break
    if error < kept.errors[replaced] - 1e-12:
        kept.errors[replaced] = error
        kept.is_searched[replaced] &= is_known
        for slot in range(len(dishes)):
            kept.dishes[replaced, slot], kept.grams[replaced, slot] = dishes[slot], grams[slot]


@_lean
def _best_grams(meal: Meal, dishes: Ints, grams: Floats, table: Floats, active: Ints) -> float:
    """Find the least error exactly, by the simplex method for a sum of absolute values.

    A bound is one more absolute value, too heavy to cross. At a vertex, a term for each dish is
    zero. The table has each term's slope along those, then its value, weight and side of zero.
    """
    size, nutrients = len(dishes), len(meal.weights)
    value, weight, side, terms = size, size + 1, size + 2, nutrients + 2 * size
    for term in range(terms):
        for column in range(side):
            table[term, column] = 0
    for slot, food in enumerate(dishes):
        lower, upper, steepest = nutrients + slot, nutrients + size + slot, 1e-9
        for term in range(nutrients):
            table[term, slot] = meal.supply[food, term]
            table[term, value] += meal.supply[food, term] * meal.low[food]
            steepest += meal.supply[food, term] * meal.weights[term]
        table[lower, slot] = table[upper, slot] = 1
        table[lower, weight] = table[upper, weight] = steepest
        table[upper, value] = meal.low[food] - meal.high[food]
        table[lower, side], table[upper, side], active[slot] = 0, -1, lower
    for term in range(nutrients):
        table[term, value] -= 1
        table[term, weight], table[term, side] = (
            meal.weights[term],
            1 if table[term, value] > 0 else -1,
        )
    for _ in range(10 * terms):
        freed, slope, heading = -1, -1e-12, 0.0
        for slot in range(size):
            pull = 0.0
            for term in range(terms):
                pull += table[term, weight] * table[term, side] * table[term, slot]
            if table[active[slot], weight] - abs(pull) < slope:
                freed, slope, heading = (
                    slot,
                    table[active[slot], weight] - abs(pull),
                    -1.0 if pull > 0 else 1.0,
                )
        if freed < 0:
            break
        # Go along the edge, past each term that reaches zero, while the sum still falls.
        table[active[freed], side], met = heading, -1
        while slope < 0:
            nearest, previous = np.inf, met
            for term in range(terms):
                closing = -heading * table[term, side] * table[term, freed]
                if closing > 1e-13 and table[term, side] * table[term, value] < nearest * closing:
                    met, nearest = term, table[term, side] * table[term, value] / closing
            if met == previous:
                break
            slope += 2 * table[met, weight] * abs(table[met, freed])
            table[met, side] = -table[met, side]
        if met < 0:
            break
        pivot = 1 / table[met, freed]
        for term in range(terms):
            ratio = table[term, freed] * pivot
            if term != met:
                for column in range(weight):
                    table[term, column] -= ratio * table[met, column]
                table[term, freed] = ratio
        for column in range(weight):
            table[met, column] = column == freed
        table[met, side], active[freed] = 0, met
    error = 0.0
    for term in range(nutrients):
        error += table[term, weight] * abs(table[term, value])
    for slot, food in enumerate(dishes):
        grams[slot] = min(meal.high[food], meal.low[food] + max(0, table[nutrients + slot, value]))
    return error
