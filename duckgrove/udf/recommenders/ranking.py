"""Each person's best items, and the reason for each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import njit

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse
from duckgrove.udf.recommenders.model import Recommender
from duckgrove.udf.recommenders.scores import Scorer
from duckgrove.udf.recommenders.selection import PRUNED_FROM, best, best_with_factors, nearest_items

MOST_RESULTS = 20_000_000
_TIE_BREAK = 0.01
# A reason is the liked item behind a recommendation, or one of these counted back from the end.
REASONS = (
    "nobody has liked it yet",
    "liked before",
    "popular (no likes yet)",
    "popular (no history)",
    "popular",
)
_UNLIKED, _AGAIN, _NO_LIKES, _NO_HISTORY, _POPULAR = range(-len(REASONS), 0)


class Allowed(NamedTuple):
    """Lists of items as the rows of a matrix, and the list for each person asked about."""

    lists: Sparse
    list_of: Ints

    def mask(self, scores: Array, places: Ints) -> Array:
        """Return the scores of the people at these places, with -inf for what is not allowed."""
        masked, bounds = np.full_like(scores, -np.inf), self.lists.indptr
        for row, own in enumerate(self.list_of[places].tolist()):
            items = self.lists.indices[bounds[own] : bounds[own + 1]]
            masked[row][items] = scores[row][items]
        return masked


def top_items(
    model: Recommender, people: Ints, k: int, repeat: bool, allowed: Allowed | None, threads: int
) -> tuple[Array, Array]:
    """Return each person's items, padded with -1, and their scores. Person -1 is a stranger."""
    opinions, likes = model.history
    size, liked_items = len(model.items), np.count_nonzero(model.popularity)
    k = min(k, size if allowed is None else max(1, int(np.diff(allowed.lists.indptr).max())))
    _refuse_too_many(len(people), k)
    is_cold = (people < 0) | (np.diff(likes.indptr)[people] == 0)
    scorer = model.scorer
    # The paper's blend and `repeat` need each person's lowest score, and so all of them.
    can_prune = size > PRUNED_FROM and scorer.paper_weight is None and not repeat

    def top(places: Ints) -> tuple[Array, Array]:
        rows = np.maximum(people[places], 0)
        seen = opinions[rows]
        seen = matrices.only(seen, people[places][matrices.row_of_each(seen)] >= 0)
        entries = (matrices.row_of_each(seen), seen.indices)

        def scores_by(part: Scorer, is_whole: bool) -> Array:
            scores = part.block(likes, rows)
            scores[is_cold[places]] = model.popularity
            if liked_items < size:
                scores[:, liked_items:] = scores.min(axis=1, keepdims=True) if is_whole else -np.inf
            scores[entries] = _again(scores, entries, seen.data) if repeat else -np.inf
            return scores if allowed is None else allowed.mask(scores, places)

        if can_prune and scorer.factors is not None:
            own = scorer.factors[0][rows] * ~is_cold[places, None]
            rest = scores_by(replace(scorer, factors=None), is_whole=False)
            found = best_with_factors(rest, own, model.item_factors, model.lengths, k)
            # A short list may have to be filled with items that nobody likes.
            if found and (liked_items == size or (found[0] >= 0).all()):
                return found
        return best(scores_by(scorer, is_whole=True), k)

    with quiet_libraries():
        return matrices.stacked(matrices.in_blocks(top, np.arange(len(people)), size, threads))


def reasons(model: Recommender, people: Ints, lists: Array, threads: int) -> Array:
    """Return the liked item that does most for each listed one, or a place in `REASONS`."""
    opinions, likes = model.history
    size, found = len(model.items), np.full(lists.shape, _POPULAR, np.int32)
    links = model.scorer.links
    if links is None:
        links = matrices.from_lists(lists[:0], lists[:0], size)

    def explain(places: Ints) -> None:
        own = slice(places[0], places[-1] + 1)
        arrays = (*matrices.parts(likes), *matrices.parts(links))
        _find_causes(people[own], lists[own], *arrays, model.directions, found[own])

    matrices.in_blocks(explain, np.arange(len(people)), 1, threads)
    found[np.diff(likes.indptr)[people] == 0] = _NO_LIKES
    found[(people < 0) | (np.diff(opinions.indptr)[people] == 0)] = _NO_HISTORY
    found[model.popularity[lists] == 0] = _UNLIKED
    return found


def similar(model: Recommender, k: int, threads: int) -> tuple[Array, Array]:
    """Return each item's neighbours: by its factors for `lfm`, and otherwise by who likes it."""
    size = len(model.items)
    _refuse_too_many(size, min(k, size))
    if model.request.algorithm != "lfm":
        return nearest_items(model.history.likes, k, threads)
    directions = model.directions

    def nearest(items: Ints) -> tuple[Array, Array]:
        block = directions[items] @ directions.T
        block[np.arange(len(items)), items] = 0
        return best(block, k, floor=0)

    with quiet_libraries():
        return matrices.stacked(matrices.in_blocks(nearest, np.arange(size), size, threads))


def _again(scores: Array, entries: tuple[Array, Array], opinions: Array) -> Array:
    """Score rated items. A person's own opinion beats any guess, which only breaks its ties."""
    low, high = scores.min(axis=1)[entries[0]], scores.max(axis=1)[entries[0]]
    guess = scores[entries]
    liked = high + opinions * np.where(high > low, high - low, 1) + _TIE_BREAK * (guess - low)
    return np.select([opinions > 0, opinions < 0], [liked, -np.inf], guess)


def _refuse_too_many(lists: int, k: int) -> None:
    if lists * k > MOST_RESULTS:
        raise GroveError(
            f"{lists:,} lists of {k:,} items pass the limit of {MOST_RESULTS:,} rows for one call. "
            "Lower `k`, or ask for fewer people at a time."
        )


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _find_causes(
    people: Ints,
    lists: Array,
    like_bounds: Array,
    liked: Array,
    strengths: Array,
    link_bounds: Array,
    linked: Array,
    weights: Array,
    directions: Array,
    causes: Array,
) -> None:
    """Name the like with the strongest link to each item or, failing that, the nearest factors."""
    place_of, most = np.zeros(len(directions), np.int32), np.zeros(lists.shape[1] + 1)
    for row in range(len(people)):
        if people[row] < 0:
            continue
        first, end = like_bounds[people[row]], like_bounds[people[row] + 1]
        for place in range(lists.shape[1]):
            if lists[row, place] >= 0:
                place_of[lists[row, place]], most[place + 1] = place + 1, 0
        for like in range(first, end):
            for link in range(link_bounds[liked[like]], link_bounds[liked[like] + 1]):
                slot = place_of[linked[link]]
                if slot and strengths[like] * weights[link] > most[slot]:
                    most[slot], causes[row, slot - 1] = strengths[like] * weights[link], liked[like]
        for like in range(first, end):
            if place_of[liked[like]]:
                causes[row, place_of[liked[like]] - 1] = _AGAIN
        for place in range(lists.shape[1]):
            item, closest = lists[row, place], 0.0
            place_of[item] = 0
            for like in range(first, end if item >= 0 and causes[row, place] == _POPULAR else 0):
                own, other, cosine = directions[item], directions[liked[like]], np.float32(0)
                for axis in range(len(own)):
                    cosine += own[axis] * other[axis]
                if strengths[like] * cosine > closest:
                    closest, causes[row, place] = strengths[like] * cosine, liked[like]
