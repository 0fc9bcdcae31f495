"""The best few columns of each row: of dense scores, or of the cosines between items.

A score and its column travel as one integer key. The greater key has the greater score or, in a
tie, the lower column.
"""

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse

# Up to so many columns for each one kept, sorting them all is quicker than a heap.
_SORTED_WHOLE = 16
_RUN = 64
# With fewer items than this, too few can be ruled out unscored to gain by `best_with_factors`.
PRUNED_FROM = 5_000
# A product by itself costs about this many of those in a product of matrices.
_LONE_PRODUCT_COST = 4
_BELOW_SIGN = 2**31 - 1
# Keys count columns down from here. Padding, as column -1, so wins a tie with the floor.
_LAST_COLUMN = _BELOW_SIGN - 1


def best(block: Array, k: int, floor: float = -np.inf) -> tuple[Array, Array]:
    """Return each row's k best columns above `floor`, padded with -1, and their scores."""
    width = block.shape[1]
    keys = np.empty((len(block), width if width <= _SORTED_WHOLE * k else k), np.int64)
    _keep_best(np.ascontiguousarray(block), np.float32(floor), keys)
    return _in_order(keys, k)


def best_with_factors(
    block: Array, people: Array, items: Array, lengths: Array, k: int
) -> tuple[Array, Array] | None:
    """Return the `best` of `block + people @ items.T`, or None if a whole product is quicker.

    No product exceeds that of its factors' `lengths`, which rules out most of a large catalogue.
    `block` is overwritten.
    """
    keys = np.empty((len(block), k), np.int64)
    # The margin covers rounding.
    reach = np.linalg.norm(people, axis=1) * np.float32(1.001)
    is_done = _keep_best_sums(block, people, reach, items, lengths, keys)
    return _in_order(keys, k) if is_done else None


def nearest_items(likes: Sparse, k: int, threads: int) -> tuple[Array, Array]:
    """Return each item's neighbours, padded with -1, and their cosines over the row's greatest."""
    size, fans = likes.shape[1], likes.tocsc()
    # A row's own count cancels when it is divided by its maximum.
    roots = np.sqrt(np.diff(fans.indptr)).astype(np.float32)

    def nearest(items: Ints) -> tuple[Array, Array]:
        keys = np.empty((len(items), min(k, size)), np.int64)
        _keep_nearest(items, fans.indptr, fans.indices, likes.indptr, likes.indices, roots, keys)
        columns, cosines = _in_order(keys, k)
        return columns, cosines / np.where(cosines[:, :1] > 0, cosines[:, :1], 1)

    return matrices.stacked(matrices.in_blocks(nearest, np.arange(size), k, threads))


def _in_order(keys: Ints, k: int) -> tuple[Array, Array]:
    keys.sort()
    keys = keys[:, : -k - 1 : -1]
    bits = (keys >> 32).astype(np.int32)
    bits ^= (bits >> 31) & _BELOW_SIGN
    return _LAST_COLUMN - keys.astype(np.int32), bits.view(np.float32)


@njit(cache=True, nogil=True)
def _key(score: np.float32, column: int) -> int:
    # Adding zero turns -0 into 0. A negative float's bits count the wrong way until flipped.
    bits = np.int64(np.float32(score + np.float32(0)).view(np.int32))
    return int((bits ^ ((bits >> 31) & _BELOW_SIGN)) << 32 | (_LAST_COLUMN - column))


@njit(cache=True, nogil=True)
def _replace_worst(heap: Ints, key: int) -> None:
    place, child = 0, 1
    while child < len(heap):
        child += heap[min(child + 1, len(heap) - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = key


@njit(cache=True, nogil=True)
def _worst(heap: Ints, scores: Array, floor: np.float32) -> np.float32:
    column = _LAST_COLUMN - (heap[0] & _BELOW_SIGN)
    return scores[column] if column >= 0 else floor


@njit(cache=True, nogil=True)
def _keep_best(block: Array, floor: np.float32, keys: Ints) -> None:
    nothing = _key(floor, -1)
    for row in range(len(block)):
        given, heap = block[row], keys[row]
        if len(heap) == len(given):
            for column in range(len(given)):
                heap[column] = max(nothing, _key(given[column], column))
            continue
        heap.fill(nothing)
        worst = floor
        for start in range(0, len(given), _RUN):
            # Most runs hold nothing better, which this loop finds out many scores at a time.
            run, better = given[start : start + _RUN], False
            for offset in range(len(run)):
                better |= run[offset] > worst
            for offset in range(len(run) if better else 0):
                if run[offset] > worst:
                    _replace_worst(heap, _key(run[offset], start + offset))
                    worst = _worst(heap, given, floor)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _keep_best_sums(
    block: Array, people: Array, reach: Array, items: Array, lengths: Array, keys: Ints
) -> bool:
    # Starting in credit, a few hard rows do not end the attempt.
    credit = 8 * len(items)
    for row in range(len(block)):
        given, person, heap, worst = block[row], people[row], keys[row], np.float32(-np.inf)
        heap.fill(_key(worst, -1))
        for start in range(0, len(given), _RUN):
            run, most, better = given[start : start + _RUN], lengths[start : start + _RUN], False
            for offset in range(len(run)):
                better |= run[offset] + reach[row] * most[offset] > worst
            for offset in range(len(run) if better else 0):
                if run[offset] + reach[row] * most[offset] > worst:
                    credit -= _LONE_PRODUCT_COST
                    item, product = items[start + offset], np.float32(0)
                    for axis in range(len(person)):
                        product += person[axis] * item[axis]
                    run[offset] += product
                    if run[offset] > worst:
                        _replace_worst(heap, _key(run[offset], start + offset))
                        worst = _worst(heap, given, worst)
        credit += len(items)
        if credit < 0:
            return False
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _keep_nearest(
    items: Ints,
    fan_bounds: Array,
    fans: Array,
    like_bounds: Array,
    liked: Array,
    roots: Array,
    keys: Ints,
) -> None:
    """Visit only the items that share a fan, which in a large catalogue are few."""
    shared, met = np.zeros(len(roots), np.int32), np.zeros(len(roots) + 1, np.int32)
    for row in range(len(items)):
        item, heap, count = items[row], keys[row], 0
        for fan in range(fan_bounds[item], fan_bounds[item + 1]):
            person = fans[fan]
            # Unsigned indices spare the check for negative ones.
            for like in range(np.uint64(like_bounds[person]), np.uint64(like_bounds[person + 1])):
                other = np.uint32(liked[like])
                met[np.uint64(count)] = other
                count += shared[other] == 0
                shared[other] += 1
        heap.fill(_key(np.float32(0), -1))
        for place in range(count):
            column = np.int64(met[place])
            key = _key(np.float32(shared[column]) / roots[column], column)
            shared[column] = 0
            if key > heap[0] and column != item:
                _replace_worst(heap, key)
