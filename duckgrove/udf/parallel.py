"""The one place where independent work is spread over cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import Parallel, delayed

from duckgrove.udf.arrays import Flags
from duckgrove.udf.stopping import check, stop_flag

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough batches to even out unequal items, and few enough that thousands of tiny ones stay cheap.
_BATCHES_PER_THREAD = 16


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return `work(item)` for each item, in order. Kernels must release the GIL to gain."""
    flag = stop_flag()
    if threads == 1 or len(items) <= 1:
        return _run(work, items, flag)
    size = -(-len(items) // (threads * _BATCHES_PER_THREAD))
    batches = Parallel(n_jobs=threads, prefer="threads")(
        delayed(_run)(work, items[start : start + size], flag)
        for start in range(0, len(items), size)
    )
    return [result for batch in batches for result in batch]


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """As `spread`, for a few short parts of one job, which share memory and stay on this machine."""
    if threads == 1 or len(items) <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def _run(work: Callable[[Item], Result], items: Sequence[Item], flag: Flags) -> list[Result]:
    results = []
    for item in items:
        check(flag)
        results.append(work(item))
    return results
