"""Latent factors, whose product predicts 1 for a like and 0 otherwise, by ALS or by SGD."""

from functools import partial
from itertools import pairwise

import numpy as np
from numba import njit

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Flags, Ints
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse
from duckgrove.udf.stopping import check

_GRADIENT_STEPS = 2
_EPOCHS_FROM_A_START = 2
_ENTRIES_AT_ONCE = 100_000
_RATE_DECAY = 0.9
# Predictions aim at 0 and 1, so a factor of this size has run away.
_RUNAWAY = 1e3


def alternate(
    opinions: Sparse,
    factors: int,
    penalty: float,
    confidence: float,
    epochs: int,
    seed: int,
    threads: int,
    stop: Flags,
    start: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """Return people's and items' factors by alternating least squares over all the pairs.

    A pair that nobody rated weighs 1, and the strongest opinion `confidence` more.
    From `start`, a similar fit, a few epochs are enough. One of another shape is no help.
    """
    random = np.random.default_rng(seed)
    people = np.zeros((opinions.shape[0], factors), np.float32)
    items = random.standard_normal((opinions.shape[1], factors), np.float32) * np.float32(0.1)
    if start is not None and start[0].shape == people.shape:
        # The noise revives factors that a higher penalty had shrunk to nothing.
        people, items = start[0].copy(), start[1] + items * start[1].std()
        epochs = min(epochs, _EPOCHS_FROM_A_START)
    sides = [(opinions, people, items), (opinions.T.tocsr(), items, people)]
    for _ in range(epochs):
        for matrix, own, other in sides:
            check(stop)
            # Turned to these axes, the pairs that nobody rated add only a diagonal.
            spectrum, axes = np.linalg.eigh((other.T @ other).astype(float))
            for table in (own, other):
                table[:] = table @ axes.astype(np.float32)
            diagonal = (np.maximum(spectrum, 0) + max(penalty, 1e-3)).astype(np.float32)
            solve = partial(
                _solve, *matrices.parts(matrix), own, other, diagonal, float(confidence)
            )
            side_by_side(solve, _spans(matrix), threads if matrix.nnz > 4 * _ENTRIES_AT_ONCE else 1)
    _refuse_runaway(people, items, "Raise `penalty`.")
    return people, items


def descend(
    opinions: Sparse,
    factors: int,
    penalty: float,
    epochs: int,
    learning_rate: float,
    negatives: int,
    seed: int,
    stop: Flags,
) -> tuple[Array, Array]:
    """Return people's and items' factors by the paper's stochastic gradient descent."""
    random = np.random.default_rng(seed)
    people, items = (
        random.random((count, factors), np.float32) / np.float32(np.sqrt(factors))
        for count in opinions.shape
    )
    spans = _spans(opinions)
    for epoch in range(epochs):
        for span in random.permutation(len(spans)).tolist():
            check(stop)
            first, end = spans[span]
            who, what, target = _draw_examples(opinions[first:end], negatives, random)
            rate = learning_rate * _RATE_DECAY**epoch
            take_steps(who + first, what, target, people, items, rate, penalty)
        _refuse_runaway(people, items, f"Lower `learning_rate` from {learning_rate:g}.")
    return people, items


def _draw_examples(
    opinions: Sparse, negatives: int, random: np.random.Generator
) -> tuple[Ints, Ints, Flags]:
    """Return every rated pair, and some unrated ones for each like, shuffled."""
    size, who, is_like = opinions.shape[1], matrices.row_of_each(opinions), opinions.data > 0
    rated = who * size + opinions.indices
    drawn = np.repeat(who[is_like], negatives) * size
    drawn += random.integers(size, size=len(drawn))
    is_rated = rated.take(rated.searchsorted(drawn), mode="clip") == drawn
    pairs = np.append(rated, drawn[~is_rated])
    order = random.permutation(len(pairs))
    target = np.append(is_like, np.zeros(len(pairs) - len(rated), bool))
    return pairs[order] // size, pairs[order] % size, target[order]


def _spans(matrix: Sparse) -> list[tuple[int, int]]:
    """Cut the rows into runs with about equally many entries."""
    cuts = matrix.indptr.searchsorted(np.arange(0, matrix.nnz, _ENTRIES_AT_ONCE))
    return list(pairwise(np.unique([*cuts, matrix.shape[0]]).tolist()))


def _refuse_runaway(people: Array, items: Array, remedy: str) -> None:
    if not all(np.abs(table).max() < _RUNAWAY for table in (people, items)):
        raise GroveError(f"The factors diverged. {remedy}")


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def take_steps(
    who: Ints, what: Ints, target: Flags, people: Array, items: Array, rate: float, penalty: float
) -> None:
    """Move a person's and an item's factors down the gradient of each example in turn."""
    for example in range(len(who)):
        person, item = people[who[example]], items[what[example]]
        error = np.float32(target[example])
        for axis in range(len(person)):
            error -= person[axis] * item[axis]
        step, kept = np.float32(rate * error), np.float32(1 - rate * penalty)
        for axis in range(len(person)):
            before = person[axis]
            person[axis] = kept * before + step * item[axis]
            item[axis] = kept * item[axis] + step * before


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _solve(
    bounds: Array,
    columns: Array,
    values: Array,
    own: Array,
    other: Array,
    diagonal: Array,
    confidence: float,
    span: tuple[int, int],
) -> None:
    """Improve each row's factors by conjugate gradients, with the diagonal as preconditioner."""
    width, zero = len(diagonal), np.float32(0)
    work, pulls = np.zeros((3, width), np.float32), np.zeros(4, np.float32)
    residual, direction, image = work[0], work[1], work[2]
    for row in range(span[0], span[1]):
        solution, size = own[row], zero
        for axis in range(width):
            direction[axis], residual[axis] = solution[axis], 0
        # The first pass finds the residual, as a whole step from zero to the present solution.
        for step in range(_GRADIENT_STEPS + 1):
            for axis in range(width):
                image[axis] = diagonal[axis] * direction[axis]
            # Four partners at a time share the loads and stores. Any past the last pull nothing.
            last = bounds[row + 1] - 1
            for entry in range(bounds[row], last + 1, 4):
                a, b = other[columns[entry]], other[columns[min(entry + 1, last)]]
                c, d = other[columns[min(entry + 2, last)]], other[columns[min(entry + 3, last)]]
                on_a = on_b = on_c = on_d = zero
                for axis in range(width):
                    on_a += a[axis] * direction[axis]
                    on_b += b[axis] * direction[axis]
                    on_c += c[axis] * direction[axis]
                    on_d += d[axis] * direction[axis]
                pulls[0], pulls[1], pulls[2], pulls[3] = on_a, on_b, on_c, on_d
                for place in range(4):
                    value = values[entry + place] if entry + place <= last else zero
                    extra = np.float32(confidence) * abs(value)
                    pulls[place] *= extra
                    if step == 0 and value > 0:
                        pulls[place] -= np.float32(1) + extra
                on_a, on_b, on_c, on_d = pulls[0], pulls[1], pulls[2], pulls[3]
                for axis in range(width):
                    image[axis] += on_a * a[axis] + on_b * b[axis] + on_c * c[axis] + on_d * d[axis]
            length = np.float32(1)
            if step:
                curvature = zero
                for axis in range(width):
                    curvature += direction[axis] * image[axis]
                length = size / curvature
                for axis in range(width):
                    solution[axis] += length * direction[axis]
            before, size = size, zero
            for axis in range(width):
                residual[axis] -= length * image[axis]
                size += residual[axis] * residual[axis] / diagonal[axis]
            if size < 1e-20:
                break
            turn = size / before if step else zero
            for axis in range(width):
                direction[axis] = residual[axis] / diagonal[axis] + turn * direction[axis]
