"""One person's week as arrays: what is on offer, what they need, and the rules of a meal."""

from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Floats, Ints

EMPTY = -1
# How far a meal's share of the day's energy may stray from its own.
SHARE_TOLERANCE = 0.05

# A dish that may be served at one sitting: `day * meals + meal`. Its grams lie in [low, high].
OFFER = np.dtype(
    [
        ("sitting", "i4"),
        ("row", "i4"),
        ("item", "i4"),
        ("course", "i4"),
        # A bit for each of the meal's required courses that this dish is.
        ("fills", "i4"),
        ("max_repeats", "i4"),
        # Whether the kitchen would have to add it to what it cooks.
        ("is_new", "i8"),
        # A bit for each main ingredient that it shares with another dish.
        ("made_of", "u8"),
        ("liking", "f8"),
        ("low", "f8"),
        ("high", "f8"),
    ]
)
MEAL = np.dtype([("share", "f8"), ("min_dishes", "i8"), ("max_dishes", "i8"), ("required", "i8")])


class Needs(NamedTuple):
    """Daily amounts by nutrient. Floors and ceilings hold on average, and limits on every day."""

    # The middle of a day's energy, and the share of that by which a day may stray from it.
    energy: float
    day_tolerance: float
    # Energy's place among the nutrients. Where it is not one, `energy` is zero.
    energy_at: int
    floors: Floats
    ceilings: Floats
    limits: Floats
    weights: Floats
    # Advisory ceilings, which are no rule. Infinite where there is none.
    keep_low: Floats
    # What the paper's method aims at; NaN for a nutrient that is only kept down.
    aims: Floats

    def are_missed(self, average: Floats) -> bool:
        return bool(((average < self.floors) | (average > self.ceilings)).any())


class Week(NamedTuple):
    """`offers` is sorted by sitting, and an offer's `row` is its row in `per_gram`."""

    offers: Array
    per_gram: Floats
    meals: Array
    needs: Needs
    days: int
    step: float
    max_meal_grams: float

    def first_offers(self) -> Ints:
        """Return where each sitting's offers start, and the last one's end."""
        return self.offers["sitting"].searchsorted(np.arange(self.days * len(self.meals) + 1))

    def offering(self, offers: Array) -> "Week":
        """Return the week with these offers. A meal that has none leaves its share to the rest."""
        meals = self.meals.copy()
        is_offered = np.bincount(offers["sitting"] % len(meals), minlength=len(meals)) > 0
        if not is_offered.all():
            meals["share"] *= is_offered / meals["share"][is_offered].sum()
        return self._replace(offers=offers, meals=meals)


class Plan(NamedTuple):
    """Sittings by slots: an offer or EMPTY, and its grams."""

    dishes: Ints
    grams: Floats

    @classmethod
    def empty(cls, week: Week) -> "Plan":
        shape = (week.days * len(week.meals), week.meals["max_dishes"].max())
        return cls(np.full(shape, EMPTY), np.zeros(shape))

    def amounts(self, week: Week) -> Floats:
        """Return what each dish gives: days by meals by slots by nutrients."""
        served = self.dishes != EMPTY
        amounts = np.zeros((*served.shape, week.per_gram.shape[1]))
        rows = week.offers["row"][self.dishes[served]]
        amounts[served] = week.per_gram[rows] * self.grams[served, None]
        return amounts.reshape(week.days, len(week.meals), *amounts.shape[1:])

    def daily_average(self, week: Week) -> Floats:
        return self.amounts(week).sum(axis=(0, 1, 2)) / week.days
