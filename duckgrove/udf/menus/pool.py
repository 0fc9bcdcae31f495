"""What a kitchen cooks for a group: weeks for its hardest members to feed, then the best liked."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Ints
from duckgrove.udf.menus.annealing import anneal
from duckgrove.udf.menus.week import EMPTY, Week

# The liking that a scout gives up for each dish that the kitchen does not yet cook.
_NEW_DISH = 0.3
# A scout's week is good enough below this penalty.
_FED = 0.01
# Scouts choose from the whole catalogue, and so search for longer.
_LONGER = 4


def choose_pool(weeks: Sequence[Week], per_meal: int, moves: int, seed: int, stop: Flags) -> Array:
    """Return at most `per_meal` offers for each sitting. The weeks must have the same meals."""
    offers, own_places = _merge([week.offers for week in weeks])
    sittings = weeks[0].days * len(weeks[0].meals)
    by_diet: dict[bytes, list[int]] = defaultdict(list)
    for member, places in enumerate(own_places):
        by_diet[places.tobytes()].append(member)

    def feed(members: Sequence[int], places: Ints, is_cooked: Flags) -> float:
        """Add to what is cooked so that these members can live on these offers."""
        worst = 0.0
        for week in _extremes([weeks[member] for member in members]):
            own = offers[places]
            own["is_new"] = ~is_cooked[places]
            own["liking"] -= _NEW_DISH * own["is_new"] * is_cooked.any()
            room = per_meal - np.bincount(offers["sitting"][is_cooked], minlength=sittings)
            plan, penalty = anneal(week._replace(offers=own), _LONGER * moves, seed, stop, room)
            is_cooked[places[plan.dishes[plan.dishes != EMPTY]]] = True
            worst = max(worst, penalty)
        return worst

    # One week that suits everybody takes the least room, if there is one.
    is_cooked = np.zeros(len(offers), np.bool_)
    shared = np.flatnonzero(np.bincount(np.concatenate(own_places)) == len(weeks))
    is_fed = len(shared) > 0 and feed(range(len(weeks)), shared, is_cooked) < _FED
    if not is_fed and len(by_diet) > 1:
        is_cooked[:] = False
        diets = sorted(by_diet.values(), key=lambda members: len(own_places[members[0]]))
        _give_each_diet_a_dish(
            offers, [own_places[members[0]] for members in diets], is_cooked, per_meal
        )
        for members in diets:
            feed(members, own_places[members[0]], is_cooked)
    _fill(offers, is_cooked, per_meal, weeks[0])
    return offers[is_cooked]


def _merge(members: list[Array]) -> tuple[Array, list[Ints]]:
    """Return every offer once, with the mean liking, and each member's places among them.

    A member who may not have a dish counts as not liking it at all.
    """
    keys = [own["sitting"].astype(np.int64) << 32 | own["item"] for own in members]
    _, first, places = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    every = np.concatenate(members)
    offers = every[first]
    offers["liking"] = np.bincount(places, every["liking"]) / len(members)
    return offers, [
        np.unique(own) for own in np.split(places, np.cumsum([len(own) for own in members])[:-1])
    ]


def _extremes(weeks: list[Week]) -> list[Week]:
    """Return the member who needs most nutrients for their energy, and the hungriest."""
    energy = np.array([week.needs.energy for week in weeks])
    typical = np.maximum(weeks[0].per_gram[weeks[0].offers["row"]].mean(axis=0), 1e-12)
    floors = np.array([week.needs.floors for week in weeks])
    density = (floors / typical).max(axis=1) / np.maximum(energy, 1e-9)
    return [weeks[member] for member in dict.fromkeys([density.argmax(), energy.argmax()])]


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


def _fill(offers: Array, is_cooked: Flags, per_meal: int, week: Week) -> None:
    """Fill the places left by liking, with a mix of courses and few dishes that cannot repeat."""
    first = week._replace(offers=offers).first_offers()
    served = np.bincount(offers["item"][is_cooked], minlength=offers["item"].max() + 1)
    for _ in range(min(per_meal, np.diff(first).max())):
        for start, end in pairwise(first):
            own, cooked = offers[start:end], is_cooked[start:end]
            if cooked.sum() >= min(per_meal, len(own)):
                continue
            alike = (own["course"][:, None] == own["course"][cooked]).sum(axis=1)
            worth = own["liking"] - 0.1 * alike - 0.5 * (served[own["item"]] >= own["max_repeats"])
            best = np.where(cooked, -np.inf, worth).argmax()
            cooked[best] = True
            served[own["item"][best]] += 1
