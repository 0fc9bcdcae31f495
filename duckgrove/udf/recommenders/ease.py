"""EASE: a ridge regression of each item on all the others, in closed form."""

import numpy as np

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.cholesky import factorise, invert_factorised
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse

# The side of the matrix that is inverted, which costs its cube.
_MOST_SIDE = 6_000
_MOST_ITEMS_FOR_FEW_PEOPLE = 30_000
# Weaker links are mostly noise, and would make the model as large as the items squared.
_LINKS = 250
# A popular item's penalty grows by this share of its likes.
_PENALTY_PER_LIKE = 0.3


def ease_links(
    likes: Sparse, penalty: float, threads: int, most_items: int | None = None
) -> Sparse:
    """Return what liking each item adds to each other. Items must come most liked first.

    Only the first `most_items` are linked.
    """
    people, items = likes.shape
    covered = min(items, most_items or items)
    is_by_people = people < min(covered, _MOST_SIDE)
    size = min(covered, _MOST_ITEMS_FOR_FEW_PEOPLE if is_by_people else _MOST_SIDE)
    # Someone who likes everything says less about any two items.
    counts = np.diff(likes.indptr)
    say = np.maximum(counts, 1) ** -0.5
    say *= likes.nnz / (say * counts).sum()
    table = matrices.with_values(likes, likes.data * np.repeat(np.sqrt(say), counts))[:, :size]
    fans = table.T.tocsr()
    penalties = penalty + _PENALTY_PER_LIKE * np.bincount(table.indices, table.data**2, size)
    if is_by_people:
        # Woodbury's identity trades the items' matrix for the people's.
        shrunk = matrices.with_values(fans, fans.data / penalties[matrices.row_of_each(fans)])
        inverse = _inverse(table, shrunk, np.ones(people), threads)
    else:
        inverse = _inverse(fans, table, penalties, threads)
    divisors = np.empty(size, np.float32)

    def strongest(rows: Ints) -> tuple[Array, Array]:
        own = (np.arange(len(rows)), rows)
        if is_by_people:
            block = np.ascontiguousarray((fans @ (shrunk[rows] @ inverse).T).T)
            divisors[rows] = 1 - block[own]
        else:
            block = inverse[rows] / -inverse.diagonal()
            divisors[rows] = 1
        block[own] = 0
        strength = np.abs(block)
        first = max(0, size - _LINKS)
        columns = np.argpartition(strength, first)[:, first:]
        values = np.take_along_axis(block, columns, 1)
        return np.where(values != 0, columns, -1), values

    columns, values = matrices.stacked(
        matrices.in_blocks(strongest, np.arange(size), size, threads)
    )
    return matrices.from_lists(columns, values / divisors[columns], items)


def _inverse(left: Sparse, right: Sparse, diagonal: Array, threads: int) -> Array:
    """Return the inverse of `left @ right` plus a diagonal, which must be positive definite."""
    size = len(diagonal)
    matrix, everything = np.zeros((size, size), np.float32), np.arange(size)

    def fill(rows: Ints) -> None:
        matrices.product(left, rows, right, onto=matrix[rows[0] : rows[-1] + 1])

    def mirror(rows: Ints) -> None:
        start, end = rows[0], rows[-1] + 1
        corner = matrix[start:end, start:end]
        corner[:] = np.triu(corner) + np.triu(corner, 1).T
        matrix[end:, start:end] = matrix[start:end, end:].T

    matrices.in_blocks(fill, everything, size, threads)
    matrix[everything, everything] += diagonal
    factorise(matrix)
    invert_factorised(matrix)
    matrices.in_blocks(mirror, everything, size, threads)
    return matrix
