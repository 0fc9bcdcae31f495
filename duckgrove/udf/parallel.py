"""The one place where independent work is spread over cores, or over a cluster."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from joblib import Parallel, delayed

from duckgrove.udf import cluster
from duckgrove.udf.arrays import Flags
from duckgrove.udf.stopping import check, stop_flag

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough batches to even out unequal items, and few enough that thousands of tiny ones stay cheap.
_BATCHES_PER_THREAD = 16


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return `work(item)` for each item, in order.

    It may run on another machine, so it must change nothing that the caller sees. On this one,
    kernels must release the GIL to gain.
    """
    flag, remote = stop_flag(), cluster.current()
    if len(items) <= 1 or (threads == 1 and remote is None):
        return _run(work, items, flag)
    size = -(-len(items) // ((remote.threads() if remote else threads) * _BATCHES_PER_THREAD))
    starts = range(0, len(items), size)

    def batch(start: int) -> list[Result]:
        return _run(work, items[start : start + size], flag)

    if remote is None:
        tasks = [delayed(copy_context().run)(batch, start) for start in starts]
        batches = Parallel(threads, "threading")(tasks)
    else:
        backend, packed = remote.prepare(batch)
        tasks = [delayed(cluster.run_packed)(packed, start) for start in starts]
        batches = Parallel(-1, backend, batch_size=1, pre_dispatch="all")(tasks)
    return [result for results in batches for result in results]


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """As `spread`, for the parts of one job that share memory, and so stay on this machine."""
    flag, context = stop_flag(), copy_context()
    if threads == 1 or len(items) <= 1:
        return _run(work, items, flag)
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(_run, work, [item], flag)[0], items))


def _run(work: Callable[[Item], Result], items: Sequence[Item], flag: Flags) -> list[Result]:
    results = []
    for item in items:
        check(flag)
        results.append(work(item))
    return results
