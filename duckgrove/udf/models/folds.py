"""Splitting rows into those to learn from and those to test on. Arrays in, row numbers out."""

from collections.abc import Sequence

import numpy as np

from duckgrove.udf.arrays import Array, Ints


def shuffled_folds(order: Ints, folds: int, strata: Ints | None) -> Ints:
    """Deal rows to folds 1, 2, ... in a shuffled order, one stratum after another."""
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    fold = np.empty(len(order), np.int64)
    fold[order] = np.arange(len(order)) % folds + 1
    return fold


def time_blocks(times: Array, shares: Sequence[float]) -> Ints:
    """Number consecutive blocks from 0, each near its share of the rows.

    Rows of one time stay together, and no block is empty unless there are too few times.
    """
    _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts / 2
    starts = [0]
    for block, end in enumerate(np.cumsum(shares)[:-1] / np.sum(shares) * len(times), 1):
        latest = len(counts) - (len(shares) - block)
        starts.append(max(starts[-1] + 1, min(int(middles.searchsorted(end)), latest)))
    return np.searchsorted(starts, moment, side="right") - 1
