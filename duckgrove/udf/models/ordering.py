"""An order for rows that depends only on what they hold."""

from collections.abc import Iterable

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Ints


def canonical_order(parts: Iterable[Array]) -> Ints:
    """Return row numbers sorted by a hash of each row, which looks shuffled. Equal rows adjoin.

    Each part is a column or a matrix, with the same rows.
    """
    tables = [
        np.ascontiguousarray(part[:, None] if part.ndim == 1 else part, float) for part in parts
    ]
    hashes = np.zeros(len(tables[0]), np.uint64)
    for table in tables:
        bits = table.view(np.uint64)
        # Read-only either way, so that the kernel compiles once.
        bits.flags.writeable = False
        _mix_rows(bits, hashes)
    return np.argsort(hashes)


@njit(cache=True, nogil=True)
def _mix_rows(bits: Array, hashes: Array) -> None:
    infinity = np.uint64(0x7FF << 53)
    for row in range(bits.shape[0]):
        state = hashes[row]
        for column in range(bits.shape[1]):
            value = bits[row, column]
            # NaN has many bit patterns.
            if value << np.uint64(1) > infinity:
                value = infinity
            # SplitMix64's step.
            state = (state ^ value) + np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
        hashes[row] = state
