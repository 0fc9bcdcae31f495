"""From the tables of `plan_menu` and `choose_dishes` to each person's week."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.menus.options import MAX_DISHES, WeekRequest
from duckgrove.udf.menus.tables import Foods, Keyed, Targets, amounts, every_group, named
from duckgrove.udf.menus.week import MEAL, OFFER, Needs, Week
from duckgrove.udf.rows import Key, Rows, is_moment

FIGURES = ["target", "at_least", "average_at_most", "at_most", "keep_low", "weight"]
# What a meal's name says of its place in the day and its share of energy. The first match counts.
_USUAL_MEALS = [
    (r"(morning|am\b|上午|早).*(snack|点|加餐)", 2, 0.07),
    (r"(evening|night|晚).*(snack|点|加餐)", 6, 0.07),
    (r"snack|点|加餐", 4, 0.10),
    (r"breakfast|早", 1, 0.27),
    (r"lunch|午|中", 3, 0.37),
    (r"", 5, 0.28),
]
# A meal with a smaller share than this is a snack, of one or two dishes.
_SNACK = 0.15
# How far energy may stray from its target over the week, and on a day.
_WEEKLY_ENERGY_TOLERANCE, _DAY_TOLERANCE = 0.03, 0.10
_ENERGY = r"(energy|calories?|kcal|能量|热量)([ _]?[(（]?(kcal|kj|千卡)[)）]?)?"


class Menu(NamedTuple):
    """What a group of foods offers to anyone, and the names of its meals in order."""

    offers: Array
    meals: Array
    meal_names: list[str]


class Catalogue:
    """The three tables, read once for all groups."""

    def __init__(
        self,
        foods: Rows,
        targets: Rows,
        allowed: Rows | None,
        keys: Sequence[str],
        request: WeekRequest,
    ) -> None:
        if not any(figure in targets for figure in FIGURES[:-1]):
            raise GroveError("`targets` needs a column 'at_least', 'at_most' or 'target'.")
        self._options, self._days = request.options, request.days
        self._targets = Targets(targets, FIGURES)
        self.nutrients = self._targets.nutrients
        self._energy_at = next(
            (at for at, name in enumerate(self.nutrients) if re.fullmatch(_ENERGY, name)), None
        )
        foods.require(["meal"], "`foods`")
        self._foods = Foods(foods, self.nutrients)
        self.items = self._foods.items
        self._is_unknown = np.isnan(self._foods.per_gram)
        # Only a nutrient that is merely kept low may be unknown, and then it counts as typical.
        self._per_gram = np.where(
            self._is_unknown, _medians(self._foods.per_gram), self._foods.per_gram
        )
        self._meal, self._meal_names = named(foods, "meal", "foods")
        self._day = _days(foods)
        self._blank, self._courses = self._offers(foods)
        self._check_names()
        tables = {"`foods`": foods, "`targets`": targets} | (
            {} if allowed is None else {"`allowed`": allowed}
        )
        self._keyed = {name: Keyed(rows, keys) for name, rows in tables.items()}
        self.groups = every_group(
            keys, {name: (rows, self._keyed[name]) for name, rows in tables.items()}
        )
        self._menus: dict[Key, Menu] = {}
        self._is_shared = len(self._keyed["`foods`"].places) < len(keys)
        if allowed is not None:
            allowed.require(["item"], "`allowed`")
            self._allowed_item, self._allowed_liking = self._read_allowed(allowed)

    def week(self, key: Key) -> tuple[Week, list[str]] | str:
        """Return a group's week and the names of its meals, or why it has none."""
        target_rows = self._keyed["`targets`"][key]
        if not len(target_rows):
            return "no targets"
        needs, menu = self._needs(self._targets.of(target_rows)), self._menu(key)
        is_bound = (needs.floors > 0) | np.isfinite(needs.ceilings) | np.isfinite(needs.limits)
        is_offered = ~(self._is_unknown.take(menu.offers["row"], axis=0) @ is_bound)
        # Records are copied several times faster by `compress` and `take` than by indexing.
        offers = menu.offers.compress(is_offered)
        if "`allowed`" in self._keyed:
            rows = self._keyed["`allowed`"][key]
            # The last place takes the allowed items that are no food.
            liking = np.full(len(self.items) + 1, -np.inf)
            np.maximum.at(liking, self._allowed_item[rows], self._allowed_liking[rows])
            offers = offers.compress(np.isfinite(liking[offers["item"]]))
            own = liking[offers["item"]]
            offers["liking"] = np.where(own >= 0, own, offers["liking"])
        if not len(offers):
            return "no food is allowed and has every nutrient known"
        options = self._options
        week = Week(
            offers,
            self._per_gram,
            menu.meals,
            needs,
            self._days,
            options.step,
            options.max_meal_grams,
        )
        return week, menu.meal_names

    def _offers(self, rows: Rows) -> tuple[Array, list[str]]:
        foods, step = self._foods, self._options.step
        offers = np.zeros(rows.count, OFFER)
        course, courses = (
            rows.codes("course") if "course" in rows else (np.full(rows.count, -1), [])
        )
        offers["row"], offers["item"] = np.arange(rows.count), foods.item
        offers["course"] = np.where(course < 0, len(courses) + foods.item, course)
        repeats = amounts(rows, "max_repeats", "foods")
        offers["max_repeats"] = np.where(
            np.isnan(repeats), self._options.max_repeats, np.minimum(repeats, 1e6)
        )
        offers["liking"] = np.nan_to_num(_liking(rows), nan=0.5)
        if "made_of" in rows:
            offers["made_of"] = _ingredient_bits(rows, foods.item)
        low = np.maximum(np.ceil(foods.low / step - 1e-9), 1) * step
        high = np.floor(foods.high / step + 1e-9) * step
        # Bounds with no step between them, such as an egg's 55 g, are served as they are.
        offers["low"], offers["high"] = (
            np.where(low <= high, end, foods.high).clip(foods.low, foods.high)
            for end in (low, high)
        )
        return offers, courses

    def _check_names(self) -> None:
        options, meals = self._options, [name.lower() for name in self._meal_names]
        for meal in [*options.meal_shares, *options.required_courses]:
            # A setting may cover meals that are not served, so only a slip is refused.
            if (
                meal.lower() not in meals
                and not any(re.search(usual, meal.lower()) for usual, *_ in _USUAL_MEALS[:-1])
                and meal.lower() not in ("dinner", "supper", "晚餐")
            ):
                raise unknown("meal", meal, self._meal_names)
        shared = {meal.lower() for meal in options.meal_shares}
        if shared and self._energy_at is None:
            raise GroveError("Option 'meal_shares' needs the nutrient 'energy' in `targets`.")
        for meal in meals if shared else []:
            if meal not in shared:
                raise GroveError(f"Option 'meal_shares' has no share for '{meal}'.")
        for meal, courses in options.required_courses.items():
            if len(courses) > min(options.max_dishes, MAX_DISHES):
                raise GroveError(f"'{meal}' requires more courses than max_dishes allows.")

    def required_courses(self, meal: str) -> list[str]:
        by_meal = {
            name.lower(): courses for name, courses in self._options.required_courses.items()
        }
        return by_meal.get(meal.lower(), [])

    def _menu(self, key: Key) -> Menu:
        keyed = self._keyed["`foods`"]
        own_key = keyed.own_key(key)
        if own_key in self._menus:
            return self._menus[own_key]
        rows = self._foods.in_order(keyed[key], self._meal, self._day)
        codes = sorted(
            np.unique(self._meal[rows]).tolist(), key=lambda code: _usual(self._meal_names[code])[0]
        )
        names = [self._meal_names[code] for code in codes]
        meals, pieces = self._meals(names), [self._blank[:0]]
        for place, (code, name) in enumerate(zip(codes, names, strict=True)):
            own = self._blank[rows[self._meal[rows] == code]]
            own = own[(own["high"] > 0) & (own["max_repeats"] > 0)]
            for bit, course in enumerate(self.required_courses(name)):
                matches = [
                    c for c, text in enumerate(self._courses) if text.lower() == course.lower()
                ]
                own["fills"][np.isin(own["course"], matches)] |= 1 << bit
            # The search would gain nothing from a penalty for a course that no food is.
            meals["required"][place] = np.bitwise_or.reduce(own["fills"])
            for day in range(self._days):
                pieces.append(own[np.isin(self._day[own["row"]], (0, day + 1))])
                pieces[-1]["sitting"] = day * len(names) + place
        offers = np.concatenate(pieces)
        menu = Menu(offers[np.argsort(offers["sitting"], kind="stable")], meals, names)
        if self._is_shared:
            self._menus[own_key] = menu
        return menu

    def _meals(self, names: list[str]) -> Array:
        options, meals = self._options, np.zeros(len(names), MEAL)
        given = {name.lower(): share for name, share in options.meal_shares.items()}
        shares = np.array([given.get(name.lower()) or _usual(name)[1] for name in names])
        meals["share"] = shares / shares.sum()
        is_snack = np.array([_usual(name)[1] < _SNACK for name in names], np.bool_)
        required = np.array([len(self.required_courses(name)) for name in names], np.int64)
        meals["min_dishes"] = np.where(is_snack, 1, options.min_dishes)
        meals["max_dishes"] = np.where(
            is_snack, np.maximum(min(2, options.max_dishes), required), options.max_dishes
        )
        return meals

    def _needs(self, figures: Floats) -> Needs:
        target, at_least, ceilings, limits, keep_low, weights = figures
        if (at_least > np.fmin(ceilings, limits)).any():
            nutrient = self.nutrients[(at_least > np.fmin(ceilings, limits)).argmax()]
            raise GroveError(f"In `targets`, '{nutrient}' has an at_least above its upper bound.")
        floors = np.where(np.isnan(at_least), target, at_least)
        aims = np.where(
            np.isnan(target),
            np.where(np.isnan(ceilings), at_least, (at_least + ceilings) / 2),
            target,
        )
        usual = np.where(np.isnan(ceilings), 1.0, 8.0)
        energy, tolerance, at = 0.0, _DAY_TOLERANCE, self._energy_at
        if at is not None:
            if np.isnan(target[at]) and np.isnan(ceilings[at]) and limits[at] > 0:
                # Any day within a range will do. A limit far above the floor is only a safeguard.
                low, high = np.nan_to_num(at_least[at]), limits[at]
                high = min(high, 2 * low) if low else high
                aims[at] = (low + high) / 2 if low else np.nan
                energy, tolerance = (low + high) / 2, max(tolerance, (high - low) / (high + low))
            else:
                energy = np.nan_to_num(aims[at])
            usual[at] = 5.0
            if np.isnan(at_least[at]):
                floors[at] *= 1 - _WEEKLY_ENERGY_TOLERANCE
            if np.isnan(ceilings[at]) and np.isnan(limits[at]):
                ceilings[at] = target[at] * (1 + _WEEKLY_ENERGY_TOLERANCE)
        return Needs(
            float(energy),
            float(tolerance),
            at or 0,
            np.fmax(floors, 0),
            np.fmin(ceilings, np.inf),
            np.fmin(limits, np.inf),
            np.where(np.isnan(weights), usual, weights),
            np.where(keep_low > 0, keep_low, np.inf),
            aims,
        )

    def _read_allowed(self, rows: Rows) -> tuple[Ints, Floats]:
        """Return each row's item among the foods, and its liking or -1."""
        if not rows.count:
            return np.empty(0, np.int64), np.empty(0)
        codes, texts = rows.codes("item")
        places = {text: place for place, text in enumerate(self.items)}
        known = np.array([*(places.get(text, -1) for text in texts), -1])
        return known[codes], np.nan_to_num(_liking(rows), nan=-1)


def _usual(meal: str) -> tuple[int, float]:
    return next(
        (place, share) for name, place, share in _USUAL_MEALS if re.search(name, meal.lower())
    )


def _liking(rows: Rows) -> Floats:
    """Return liking from 0 to 1. Any other scale is stretched to that, over the whole table."""
    liking = rows.numbers("liking") if "liking" in rows else np.full(rows.count, np.nan)
    low, high = np.fmin.reduce(liking), np.fmax.reduce(liking)
    if low < 0 or high > 1:
        return (liking - low) / (high - low) if high > low else liking * 0 + 1
    return liking


def _ingredient_bits(rows: Rows, item: Ints) -> Array:
    """Return each food's `made_of` as bits, for the 64 ingredients that the most items have."""
    codes, texts = rows.codes("made_of")
    parts = [{part.strip() for part in text.lower().split(";")} - {""} for text in texts]
    listed = np.unique((item * len(texts) + codes)[codes >= 0]) % max(len(texts), 1)
    counts = Counter(part for code in listed.tolist() for part in sorted(parts[code]))
    bits = {part: 1 << place for place, (part, _) in enumerate(counts.most_common(64))}
    # The last place takes the blanks.
    masks = [*(sum(bits.get(part, 0) for part in own) for own in parts), 0]
    return np.array(masks, np.uint64)[codes]


def _days(rows: Rows) -> Ints:
    """Return each food's day, or 0 for every day."""
    days = rows.numbers("day") if "day" in rows else np.full(rows.count, np.nan)
    given = days[~np.isnan(days)]
    if len(given) and (is_moment(rows["day"].type) or (given < 1).any() or (given % 1).any()):
        raise GroveError("In `foods`, 'day' counts the days of the plan from 1.")
    return np.nan_to_num(days).astype(np.int64)


def _medians(table: Floats) -> Floats:
    return np.array(
        [np.median(known) if len(known := column[~np.isnan(column)]) else 0 for column in table.T]
    )
