"""A Dask cluster for `spread` to use."""

import functools
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from duckgrove import __version__
from duckgrove.errors import GroveError

_PATIENCE_SECONDS = 10

# Not joblib's own configuration, which is by thread and so would not reach DuckDB's workers.
_current: "Cluster | None" = None


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Send groups, folds and grid columns to a Dask scheduler, from the first that there are."""
    global _current
    earlier = _current
    with ExitStack() as stack:
        _current = Cluster(address, stack)
        try:
            yield
        finally:
            _current = earlier


def current() -> "Cluster | None":
    return _current


class Cluster:
    def __init__(self, address: str, stack: ExitStack) -> None:
        self._address, self._stack, self._lock = address, stack, threading.Lock()
        self._client: Any = None

    def threads(self) -> int:
        return max(1, sum(self._connected().nthreads().values()))

    def prepare(self, work: Callable[[int], Any]) -> tuple[Any, Any]:
        """Return a joblib backend, and `work` packed for `run_packed`, to reach each worker once."""
        import cloudpickle
        from joblib._dask import DaskDistributedBackend

        client = self._connected()
        # Unlike scattered data, a task's result is made again if its worker dies.
        packed = client.submit(bytes, cloudpickle.dumps(work))
        return DaskDistributedBackend(client=client), packed

    def _connected(self) -> Any:
        with self._lock:
            if self._client is None:
                self._client = self._connect()
        return self._client

    def _connect(self) -> Any:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise GroveError('A scheduler needs Dask. Run: pip install ".[dask]"') from None
        self._stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"})
        )
        try:
            client = self._stack.enter_context(
                Client(self._address, timeout=_PATIENCE_SECONDS, set_as_default=False)
            )
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            versions = set(client.run(_version).values())
        except (OSError, ValueError, ImportError) as error:
            raise GroveError(
                f"The Dask cluster at {self._address} cannot take work: {error}"
            ) from None
        if versions != {__version__}:
            raise GroveError(
                f"Every Dask worker needs duckgrove {__version__}; they have {', '.join(sorted(versions))}."
            )
        return client


def _version() -> str:
    return __version__


def run_packed(packed: bytes, part: int) -> Any:
    from duckgrove.udf.learners.libraries import quiet_libraries

    with quiet_libraries():
        return _unpacked(packed)(part)


@functools.lru_cache(1)
def _unpacked(packed: bytes) -> Callable[[int], Any]:
    return pickle.loads(packed)
