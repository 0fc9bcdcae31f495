"""A week's dishes and grams, by simulated annealing.

The search starts from an empty week and never takes a step that breaks a portion's bounds, a meal's
weight, a daily limit or the one dish a course. Every other rule is a penalty, which grows. What is
only advised costs liking, and so gives way to the rules.
"""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.menus.week import EMPTY, SHARE_TOLERANCE, Plan, Week

_HOTTEST, _COLDEST = 0.2, 0.01
_LEAST_PRICE, _MOST_PRICE = 10.0, 1000.0
_STAGES = 100
# Aiming a little inside each rule leaves no hair's-breadth misses.
_MARGIN = 0.002
# Penalties, beside a floor's 1 for being missed altogether.
_ENERGY, _MISSING_DISH, _REPEAT, _EMPTY_MEAL = 2.0, 0.3, 0.4, 1.0
# Costs in liking: of a day's advisory amount, of as much again beyond it, and of a dish that
# shares a main ingredient with another in its meal.
_KEPT_LOW, _EXCESS, _ALIKE = 0.2, 4.0, 1.0
# A week that misses by less than this may have been unlucky, and gets a longer search.
_NEARLY = 0.2
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_EXPONENTIAL = -np.log((np.arange(512) + 0.5) / 512)

_lean = njit(
    error_model="numpy",
    no_cpython_wrapper=True,
    _nrt=False,
    fastmath=True,
    forceinline=True,
)


class _Search(NamedTuple):
    offers: Array
    first: Ints
    # By offer: what a gram gives, and the liking that it costs.
    supply: Floats
    prices: Floats
    meals: Array
    room: Ints
    # By nutrient: 1 / floor and 1 / ceiling for the week, the weights of those, the day's limit,
    # and 1 / the week's advisory ceiling.
    bounds: Floats
    # The middle of a day's energy, and how far a day may stray from it.
    energy: tuple[float, float]
    energy_at: int
    step: float
    max_meal_grams: float


class _Tally(NamedTuple):
    # The nutrients given at each sitting, on each day and in all.
    given: Floats
    daily: Floats
    weekly: Floats
    # Each sitting's liking and penalty.
    figures: Floats
    day_penalties: Floats
    # Servings of each item on each day, and last in all.
    served: Ints
    # The meal being tried, and its nutrients.
    dishes: Ints
    grams: Floats
    trial: Floats

    @classmethod
    def empty(cls, plan: Plan, days: int, nutrients: int, items: int) -> "_Tally":
        sittings, slots = plan.dishes.shape
        shapes = [(sittings, nutrients), (days, nutrients), (nutrients,), (sittings, 2), (days,)]
        sums = [np.zeros(shape) for shape in shapes]
        served, dishes = np.zeros((days + 1, items), np.int64), np.zeros(slots, np.int64)
        return cls._make([*sums, served, dishes, np.zeros(slots), np.zeros(nutrients)])


def anneal(
    week: Week, moves: int, seed: int, stop: Flags, room: Ints | None = None
) -> tuple[Plan, float]:
    """Return a plan and its penalty. `room` is how many new dishes each sitting may take."""
    first = week.first_offers()
    room = np.zeros(len(first) - 1, np.int64) if room is None else room
    needs, offers = week.needs, week.offers.copy()
    used, offers["item"] = np.unique(offers["item"], return_inverse=True)
    # Amounts become shares of the week's bounds, so that the kernel need not divide.
    with np.errstate(divide="ignore"):
        bounds = np.array(
            [
                np.where(needs.floors > 0, (1 - _MARGIN) / (needs.floors * week.days), 0),
                np.minimum((1 + _MARGIN) / (needs.ceilings * week.days), 1e9),
                needs.weights * (needs.floors > 0),
                needs.weights,
                needs.limits * (1 - 1e-9),
                (1 + _MARGIN) / (needs.keep_low * week.days),
            ]
        )
    supply = week.per_gram[offers["row"]]
    energy = needs.energy, (needs.day_tolerance - _MARGIN) * needs.energy
    search = _Search(
        offers, first, supply, supply @ (_KEPT_LOW / needs.keep_low), week.meals, room, bounds,
        energy, needs.energy_at, week.step, week.max_meal_grams,
    )  # fmt: skip

    def attempt(length: int, seed: int, heeds_advice: bool = True) -> tuple[Plan, float]:
        plan = Plan.empty(week)
        tally = _Tally.empty(plan, week.days, supply.shape[1], len(used))
        return plan, _anneal(search, plan, tally, length * week.days, heeds_advice, seed, stop)

    plan, penalty = attempt(moves, seed)
    if _MARGIN < penalty < _NEARLY:
        plan, penalty = min((plan, penalty), attempt(3 * moves, seed + 1), key=itemgetter(1))
    has_advice = np.isfinite(needs.keep_low).any() or offers["made_of"].any()
    if has_advice and penalty > _MARGIN and needs.are_missed(plan.daily_average(week)):
        heedless = attempt(2 * moves, seed + 2, heeds_advice=False)
        if heedless[1] < penalty - _MARGIN:
            return heedless
    return plan, penalty


# The kernel allocates nothing, and so need not count references at every step.
@njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _anneal(
    search: _Search,
    plan: Plan,
    tally: _Tally,
    moves: int,
    heeds_advice: bool,
    seed: int,
    stop: Flags,
) -> float:
    offers, first, supply, prices, meals, room, bounds = search[:7]
    energy, energy_at, step, max_meal_grams = search[7:]
    given, daily, weekly, figures, day_penalties, served, dishes, grams, trial = tally
    plan_dishes, plan_grams = plan
    sittings, slots = plan_dishes.shape
    days, nutrients = daily.shape
    penalty = week_penalty = 0.0
    for sitting in range(sittings):
        day, meal = divmod(sitting, len(meals))
        figures[sitting, 1] = _meal_penalty(offers, meals[meal], plan_dishes[sitting])
        day_penalties[day] = _day_penalty(given, meals, day, meal, 0.0, energy, energy_at)
        penalty += figures[sitting, 1] + day_penalties[day] * (meal == 0)
    state, repeat_penalty = np.uint64(seed), 0.0
    for stage in range(_STAGES):
        progress = stage / (_STAGES - 1)
        heat = _HOTTEST * (_COLDEST / _HOTTEST) ** progress
        cheapness = (_LEAST_PRICE / _MOST_PRICE) ** progress / _LEAST_PRICE
        excess = heeds_advice * _EXCESS * days * cheapness
        penalty -= week_penalty
        week_penalty = _week_penalty(weekly, trial, trial, bounds, excess)
        penalty += week_penalty
        for _ in range(0 if stop[0] else moves // _STAGES + 1):
            state += np.uint64(2) * _GOLDEN
            chance, luck = _mixed(state), _mixed(state + _GOLDEN)
            day, meal = _draw(luck, 0, days), _draw(luck, 16, len(meals))
            sitting = day * len(meals) + meal
            for slot in range(slots):
                dishes[slot], grams[slot] = plan_dishes[sitting, slot], plan_grams[sitting, slot]
            size = meals[meal].max_dishes
            if not _propose(
                offers,
                first[sitting],
                first[sitting + 1],
                supply,
                energy_at,
                step,
                dishes,
                grams,
                size,
                chance,
            ):
                continue
            liking, weight, new, made_of = 0.0, 0.0, 0, np.uint64(0)
            for slot in range(size):
                if dishes[slot] != EMPTY:
                    offer = offers[dishes[slot]]
                    liking += offer.liking - 0.5 - prices[dishes[slot]] * grams[slot]
                    liking -= _ALIKE * (heeds_advice and made_of & offer.made_of != 0)
                    made_of |= offer.made_of
                    weight += grams[slot]
                    new += offer.is_new
            # The most that the penalty may rise by, for this step to be taken.
            slack = heat * _EXPONENTIAL[_draw(luck, 32, len(_EXPONENTIAL))]
            allowance = (liking - figures[sitting, 0] + slack) * cheapness
            if weight > max_meal_grams or new > room[sitting] or allowance < -penalty:
                continue
            for nutrient in range(nutrients):
                trial[nutrient] = 0
            for slot in range(size):
                if dishes[slot] != EMPTY:
                    for nutrient in range(nutrients):
                        trial[nutrient] += grams[slot] * supply[dishes[slot], nutrient]
            in_day = _day_penalty(given, meals, day, meal, trial[energy_at], energy, energy_at)
            in_meal = _meal_penalty(offers, meals[meal], dishes)
            rise = in_day - day_penalties[day] + in_meal - figures[sitting, 1]
            in_week = _week_penalty(weekly, given[sitting], trial, bounds, excess)
            rise += in_week - week_penalty
            if rise - repeat_penalty > allowance:
                continue
            repeats = 0.0
            for slot in range(size):
                if dishes[slot] != plan_dishes[sitting, slot]:
                    repeats += _repeats(
                        offers, served, day, plan_dishes[sitting, slot], dishes[slot]
                    )
            is_taken = rise + repeats <= allowance
            for nutrient in range(nutrients if is_taken else 0):
                is_taken &= (
                    daily[day, nutrient] + trial[nutrient] - given[sitting, nutrient]
                    <= bounds[4, nutrient] + 1e-12
                )
            if not is_taken:
                for slot in range(size):
                    if dishes[slot] != plan_dishes[sitting, slot]:
                        _repeats(offers, served, day, dishes[slot], plan_dishes[sitting, slot])
                continue
            for nutrient in range(nutrients):
                change = trial[nutrient] - given[sitting, nutrient]
                daily[day, nutrient] += change
                weekly[nutrient] += change
                given[sitting, nutrient] = trial[nutrient]
            for slot in range(size):
                plan_dishes[sitting, slot], plan_grams[sitting, slot] = dishes[slot], grams[slot]
            figures[sitting, 0], figures[sitting, 1] = liking, in_meal
            day_penalties[day], week_penalty, penalty = in_day, in_week, penalty + rise + repeats
            repeat_penalty += repeats
    return penalty - week_penalty + _week_penalty(weekly, trial, trial, bounds, 0.0)


@_lean
def _mixed(state: np.uint64) -> np.uint64:
    """Return SplitMix64's output, which is several times cheaper than NumPy's generator."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@_lean
def _draw(bits: np.uint64, start: int, count: int) -> int:
    """Return a number below `count`, from sixteen of the bits."""
    return int(np.int64(bits >> np.uint64(start) & np.uint64(0xFFFF)) * count >> 16)


@_lean
def _propose(
    offers: Array,
    first: int,
    end: int,
    supply: Floats,
    energy_at: int,
    step: float,
    dishes: Ints,
    grams: Floats,
    size: int,
    chance: np.uint64,
) -> bool:
    """Replace, add, drop or resize a dish. Often another dish then makes up the energy."""
    slot, other = _draw(chance, 0, size), _draw(chance, 56, size << 8)
    kind, spare = _draw(chance, 16, 100), _draw(chance, 40, 64)
    dish = dishes[slot]
    if first == end:
        return False
    if kind < 50 or dish == EMPTY:
        dish = first + _draw(chance, 32, end - first)
        for rival in range(size):
            if dishes[rival] != EMPTY and offers[dishes[rival]].course == offers[dish].course:
                slot = rival
    lost = grams[slot] * supply[dishes[slot], energy_at] if dishes[slot] != EMPTY else 0.0
    offer = offers[dish]
    if dish == dishes[slot] and kind < 96:
        amount = grams[slot] + step * (spare % 2 * 2 - 1) * (1 + spare // 2 % 4 * (spare % 16 // 8))
    elif dish == dishes[slot]:
        dish, amount = EMPTY, 0.0
    elif spare % 2 and lost > 0 and supply[dish, energy_at] > 0:
        amount = lost / supply[dish, energy_at]
    else:
        amount = offer.low + (offer.high - offer.low) * (spare // 2) / 31
    if dish != EMPTY:
        amount = _servable(offer.low, offer.high, amount, step)
        lost -= amount * supply[dish, energy_at]
    dishes[slot], grams[slot] = dish, amount
    if other != slot and dishes[other] != EMPTY and supply[dishes[other], energy_at] > 0:
        offer = offers[dishes[other]]
        grams[other] = _servable(
            offer.low, offer.high, grams[other] + lost / supply[dishes[other], energy_at], step
        )
    return True


@_lean
def _servable(low: float, high: float, grams: float, step: float) -> float:
    return min(high, max(low, np.rint(grams / step) * step))


@_lean
def _week_penalty(weekly: Floats, old: Floats, new: Floats, bounds: Floats, excess: float) -> float:
    """Squares make two small shortfalls better than one large one."""
    penalty = 0.0
    for nutrient in range(len(weekly)):
        amount = weekly[nutrient] - old[nutrient] + new[nutrient]
        short, over = (
            max(0.0, 1 - amount * bounds[0, nutrient]),
            max(0.0, amount * bounds[1, nutrient] - 1),
        )
        penalty += bounds[2, nutrient] * short * (1 + 3 * short) + bounds[3, nutrient] * over
        penalty += excess * max(0.0, amount * bounds[5, nutrient] - 1)
    return penalty


@_lean
def _day_penalty(
    given: Floats,
    meals: Array,
    day: int,
    changed: int,
    changed_to: float,
    band: tuple[float, float],
    energy_at: int,
) -> float:
    energy, leeway = band
    if not energy:
        return 0.0
    start, total = day * len(meals), changed_to
    for meal in range(len(meals)):
        total += given[start + meal, energy_at] * (meal != changed)
    astray = max(0.0, abs(total - energy) - leeway)
    for meal in range(len(meals)):
        own = changed_to if meal == changed else given[start + meal, energy_at]
        astray += max(
            0.0, abs(own - meals[meal].share * total) - (SHARE_TOLERANCE - _MARGIN) * total
        )
    return _ENERGY * astray / energy


@_lean
def _meal_penalty(offers: Array, meal: Any, dishes: Ints) -> float:
    count, lacking = 0, meal.required
    for dish in dishes:
        if dish != EMPTY:
            count += 1
            lacking &= ~offers[dish].fills
    missing = max(0, meal.min_dishes - count)
    while lacking:
        missing += lacking & 1
        lacking >>= 1
    return _MISSING_DISH * missing + _EMPTY_MEAL * (count == 0)


@_lean
def _repeats(offers: Array, served: Ints, day: int, gone: int, come: int) -> float:
    """Count one dish out and one in, and return the change in the penalty for repeats."""
    days, change = len(served) - 1, 0
    for dish, sign in ((gone, -1), (come, 1)):
        if dish != EMPTY:
            item, most = offers[dish].item, offers[dish].max_repeats
            served[day, item] += sign
            served[days, item] += sign
            change += sign * (served[days, item] + (sign < 0) > most)
            # Repeats are spread over the days: a day may hold its share of them, rounded up.
            change += sign * ((served[day, item] + (sign < 0) - 1) * days >= most)
    return _REPEAT * change
