"""How much memory a call may take, so that it is refused before the system kills the process."""

import functools
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import duckdb
import psutil
import pyarrow as pa

from duckgrove.errors import GroveError

# No limit is written in PiB, which DuckDB cannot parse.
DUCKDB_LIMIT = "try(parse_formatted_bytes(current_setting('memory_limit')))"
# Loading the libraries and compiling the kernels takes much of this.
LEAST_LIMIT = 500_000_000
# A call this small is never refused, so thousands of small groups do not each ask the system.
_NEGLIGIBLE_BYTES = 32_000_000
# Work takes a moment to stop, and grows meanwhile.
_USABLE_SHARE = 0.9
_DUCKDB_DEFAULT_SHARE = 0.8

_process_limit: int | None = None
budget: ContextVar["Budget"] = ContextVar("budget")


class Budget:
    """What one call may add to the process, from now on."""

    def __init__(self, limit: float = math.inf) -> None:
        self._process = psutil.Process()
        self._start = self._process.memory_info().rss
        self.limit = limit

    def charge(self, held: int) -> None:
        """Count bytes that the call took before this budget began."""
        self._start -= held

    def refusal(self, more: int = 0) -> GroveError | None:
        """Return the error for a call that has outgrown its room, or would with `more` bytes."""
        usage = self._process.memory_info()
        needed = usage.rss - self._start + more
        if needed < _NEGLIGIBLE_BYTES:
            return None
        limit = _process_limit or max(self.limit, LEAST_LIMIT)
        if (usage.rss + more if _process_limit else needed) > limit:
            return too_large(f"its memory_limit of {limit / 1e9:.3g} GB", "raise memory_limit, or ")
        free = _USABLE_SHARE * _machine_bytes() - usage.rss
        # Other systems grow their swap on demand, so what is free there is no bound.
        if sys.platform == "linux":
            unused = psutil.virtual_memory().available + psutil.swap_memory().free
            free = min(free, unused - (1 - _USABLE_SHARE) * needed)
            addressable = self._process.rlimit(psutil.RLIMIT_AS)[0]
            if addressable != psutil.RLIM_INFINITY:
                free = min(free, addressable - usage.vms)
        return too_large() if more > free else None


def require_room(more: int) -> None:
    """Refuse the running call, unless it can take this many more bytes."""
    if more >= _NEGLIGIBLE_BYTES and (refusal := (budget.get(None) or Budget()).refusal(more)):
        raise refusal


def release() -> None:
    """Give back what Arrow has freed, which it otherwise keeps for itself."""
    pa.default_memory_pool().release_unused()


def too_large(bound: str = "the memory that is free", remedy: str = "") -> GroveError:
    remedy += (
        "give it fewer columns, or fewer groups at a time, or train on a sample, such as "
        "'(from my_table using sample 10% (bernoulli))'."
    )
    return GroveError(
        f"Out of Memory Error: this call needs more than {bound}.\n"
        f"It holds all its rows at once, so {remedy}"
    )


@contextmanager
def process_limited(limit: int) -> Iterator[None]:
    """Hold calls to a limit on the whole process, in place of their connection's."""
    global _process_limit
    earlier, _process_limit = _process_limit, limit
    try:
        yield
    finally:
        _process_limit = earlier


@functools.cache
def _machine_bytes() -> float:
    """Return the memory of the machine, container or Slurm job, which DuckDB can tell anywhere."""
    with duckdb.connect(config={"threads": 1}) as blank:
        [(default,)] = blank.sql(f"select {DUCKDB_LIMIT}").fetchall()
    return default / _DUCKDB_DEFAULT_SHARE
