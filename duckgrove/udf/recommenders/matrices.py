"""Sparse matrices, and dense work on a few of their rows at a time."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba import njit
from scipy import sparse

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.parallel import side_by_side

# A SciPy CSR array of float32 with int32 indices, so that each kernel compiles once.
Sparse: TypeAlias = Any
Result = TypeVar("Result")

_BLOCK_CELLS = 2_000_000
_BLOCK_ROWS = 256


def csr(values: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Sparse:
    places = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((values.astype(np.float32), places), shape=shape)


def parts(matrix: Sparse) -> tuple[Array, Array, Array]:
    """Return a matrix as a kernel takes it: row bounds, columns and values."""
    return matrix.indptr, matrix.indices, matrix.data


def with_values(matrix: Sparse, values: Array) -> Sparse:
    arrays = (values.astype(np.float32), matrix.indices, matrix.indptr)
    return sparse.csr_array(arrays, shape=matrix.shape)


def row_of_each(matrix: Sparse) -> Ints:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def only(matrix: Sparse, is_kept: Array) -> Sparse:
    """Return a matrix with just some of its stored entries."""
    bounds = np.append(0, is_kept.cumsum())[matrix.indptr].astype(np.int32)
    return sparse.csr_array((matrix.data[is_kept], matrix.indices[is_kept], bounds), matrix.shape)


def in_blocks(work: Callable[[Ints], Result], rows: Ints, width: int, threads: int) -> list[Result]:
    """Run `work` on a few rows at a time. Threads do not change the blocks, nor so the sums."""
    size = min(_BLOCK_ROWS, max(1, _BLOCK_CELLS // width))
    return side_by_side(
        work, [rows[start : start + size] for start in range(0, len(rows), size)], threads
    )


def product(left: Sparse, rows: Ints, right: Sparse, onto: Array | None = None) -> Array:
    """Return some rows of `left @ right`, dense, and added to `onto` if that is given."""
    block = np.zeros((len(rows), right.shape[1]), np.float32) if onto is None else onto
    _add_product(block, rows, *parts(left), *parts(right))
    return block


def stacked(blocks: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Join blocks of columns and scores."""
    return np.vstack([block[0] for block in blocks]), np.vstack([block[1] for block in blocks])


def from_lists(columns: Array, values: Array, size: int) -> Sparse:
    """Return a square matrix from the padded lists of its first rows."""
    is_there = columns >= 0
    return csr(values[is_there], is_there.nonzero()[0], columns[is_there], (size, size))


@njit(cache=True, nogil=True)
def _add_product(
    block: Array,
    rows: Ints,
    left_bounds: Array,
    left_columns: Array,
    left_values: Array,
    bounds: Array,
    columns: Array,
    values: Array,
) -> None:
    for place in range(len(rows)):
        out = block[place]
        for entry in range(left_bounds[rows[place]], left_bounds[rows[place] + 1]):
            middle, weight = left_columns[entry], left_values[entry]
            # Unsigned indices spare the check for negative ones.
            for other in range(np.uint64(bounds[middle]), np.uint64(bounds[middle + 1])):
                out[np.uint32(columns[other])] += weight * values[other]
