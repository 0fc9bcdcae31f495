"""What a kitchen cooks for a group: weeks for its hardest members to feed, then the best liked."""

from collections.abc import Iterable, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.menus.annealing import anneal
from duckgrove.udf.menus.week import EMPTY, Needs, Week

# The liking that a scout gives up for each dish that the kitchen does not yet cook.
_NEW_DISH = 0.3
# What a filler loses for each dish of its course beside it, and for being served too often.
_SAME_COURSE, _WORN = 0.1, 0.5
# A scout's week is good enough below this penalty.
_FED = 0.01
# Scouts choose from the whole catalogue, and so search for as long as this many members would.
_LONGER = 4


class Diet(NamedTuple):
    """The members who have the same offers. The week's `liking` is the sum of theirs."""

    week: Week
    meal_names: list[str]
    members: list[Needs]


def gather_diets(posed: Iterable[tuple[Week, list[str]]]) -> list[Diet]:
    """Keep one week for each diet, since a large catalogue's is megabytes."""
    diets: dict[tuple[bytes, tuple[str, ...]], Diet] = {}
    for week, meal_names in posed:
        key = _keys(week.offers).tobytes(), tuple(meal_names)
        diet = diets.setdefault(key, Diet(week, meal_names, []))
        if diet.members:
            diet.week.offers["liking"] += week.offers["liking"]
        diet.members.append(week.needs)
    return list(diets.values())


def choose_pool(diets: Sequence[Diet], per_meal: int, moves: int, seed: int, stop: Flags) -> Array:
    """Return at most `per_meal` offers for each sitting. The diets must have the same meals."""
    everybody = [needs for diet in diets for needs in diet.members]
    offers, own_places = _merge([diet.week.offers for diet in diets], len(everybody))
    week, moves = diets[0].week._replace(offers=offers), moves * min(_LONGER, len(everybody))
    sittings = week.days * len(week.meals)

    def feed(members: list[Needs], places: Ints, is_cooked: Flags) -> float:
        """Add to what is cooked so that these members can live on these offers."""
        worst = 0.0
        for needs in _extremes(members, week.per_gram[offers["row"][places]]):
            own = offers.take(places)
            own["is_new"] = ~is_cooked[places]
            own["liking"] -= _NEW_DISH * own["is_new"] * is_cooked.any()
            room = per_meal - np.bincount(offers["sitting"][is_cooked], minlength=sittings)
            plan, penalty = anneal(
                week._replace(needs=needs).offering(own), moves, seed, stop, room
            )
            is_cooked[places[plan.dishes[plan.dishes != EMPTY]]] = True
            worst = max(worst, penalty)
        return worst

    # One week that suits everybody takes the least room, if there is one.
    is_cooked = np.zeros(len(offers), np.bool_)
    shared = np.flatnonzero(np.bincount(np.concatenate(own_places)) == len(diets))
    is_fed = len(shared) > 0 and feed(everybody, shared, is_cooked) < _FED
    if not is_fed and len(diets) > 1:
        is_cooked[:] = False
        order = np.argsort([len(places) for places in own_places], kind="stable")
        _give_each_diet_a_dish(offers, own_places, is_cooked, per_meal)
        for diet in order:
            feed(diets[diet].members, own_places[diet], is_cooked)
    _fill(week, is_cooked, per_meal)
    return offers[is_cooked]


def _keys(offers: Array) -> Ints:
    return offers["sitting"].astype(np.int64) << 32 | offers["item"]


def _merge(diets: list[Array], members: int) -> tuple[Array, list[Ints]]:
    """Return every offer once, with the mean liking, and each diet's places among them.

    A member who may not have a dish counts as not liking it at all.
    """
    every = np.concatenate(diets)
    _, first, places = np.unique(_keys(every), return_index=True, return_inverse=True)
    offers = every.take(first)
    offers["liking"] = np.bincount(places, every["liking"]) / members
    own_places = np.split(places, np.cumsum([len(own) for own in diets])[:-1])
    return offers, [np.flatnonzero(np.bincount(own)) for own in own_places]


def _extremes(members: list[Needs], per_gram: Floats) -> list[Needs]:
    """Return the member who needs most nutrients for their energy, and the hungriest."""
    energy = np.array([needs.energy for needs in members])
    typical = np.maximum(per_gram.mean(axis=0), 1e-12)
    floors = np.array([needs.floors for needs in members])
    density = (floors / typical).max(axis=1) / np.maximum(energy, 1e-9)
    return [members[place] for place in dict.fromkeys([density.argmax(), energy.argmax()])]


def _give_each_diet_a_dish(
    offers: Array, diets: list[Ints], is_cooked: Flags, per_meal: int
) -> None:
    """Before scouts use up the room, see that no diet will be left with nothing at a sitting."""
    is_allowed = np.zeros((len(diets), len(offers)), np.bool_)
    for diet, places in enumerate(diets):
        is_allowed[diet, places] = True
    for sitting in np.unique(offers["sitting"]):
        here = np.flatnonzero(offers["sitting"] == sitting)
        is_unfed = is_allowed[:, here].any(axis=1)
        for _ in range(per_meal):
            if not is_unfed.any():
                break
            reach = is_allowed[is_unfed][:, here].sum(axis=0)
            served = np.bincount(offers["item"][is_cooked], minlength=offers["item"].max() + 1)
            is_worn = served[offers["item"][here]] >= offers["max_repeats"][here]
            best = here[(2 * reach + offers["liking"][here] - is_worn).argmax()]
            is_cooked[best] = True
            is_unfed &= ~is_allowed[:, best]


def _fill(week: Week, is_cooked: Flags, per_meal: int) -> None:
    """Fill the places left by liking, with a mix of courses and few dishes that cannot repeat."""
    offers, first = week.offers, week.first_offers()
    item, course, most = (offers[name].copy() for name in ("item", "course", "max_repeats"))
    served = np.bincount(item[is_cooked], minlength=item.max() + 1)
    worth = offers["liking"].copy()
    sittings = [slice(start, end) for start, end in pairwise(first)]

    def cook(here: slice, offer: int) -> None:
        is_cooked[offer], worth[offer] = True, -np.inf
        worth[here] -= _SAME_COURSE * (course[here] == course[offer])

    for offer in np.flatnonzero(is_cooked).tolist():
        cook(sittings[offers["sitting"][offer]], offer)
    left = np.minimum(per_meal, np.diff(first)) - [is_cooked[here].sum() for here in sittings]
    for turn in range(left.max()):
        for here in compress(sittings, left > turn):
            best = here.start + (worth[here] - _WORN * (served[item[here]] >= most[here])).argmax()
            cook(here, best)
            served[item[best]] += 1
