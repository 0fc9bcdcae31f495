"""The one place where independent work is spread over cores, or over a cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from duckgrove.udf import cluster
from duckgrove.udf.arrays import Flags
from duckgrove.udf.stopping import check, stop_flag

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough batches to even out unequal items, and few enough that thousands of tiny ones stay cheap.
_BATCHES_PER_THREAD = 16
_sharing: set[int] = set()


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return `work(item)` for each item, in order.

    It may run on another machine, so it must change nothing that the caller sees. On this one,
    kernels must release the GIL to gain.
    """
    flag, remote = stop_flag(), cluster.current()
    if len(items) <= 1 or (threads == 1 and remote is None):
        return _run(work, items, flag)
    from joblib import Parallel, delayed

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


@contextmanager
def share_of(threads: int) -> Iterator[int]:
    """Yield the threads that a UDF on one chunk may use, beside the chunks that are running.

    DuckDB gives a table under 122,880 rows just one thread, and a longer one all of them.
    """
    _sharing.add(threading.get_ident())
    try:
        yield max(1, threads // len(_sharing))
    finally:
        _sharing.discard(threading.get_ident())


def _run(work: Callable[[Item], Result], items: Sequence[Item], flag: Flags) -> list[Result]:
    results = []
    for item in items:
        check(flag)
        results.append(work(item))
    return results
