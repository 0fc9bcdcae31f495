"""Holding a build to its `threads` and `memory_limit`, and lending it its `scheduler`."""

import _thread
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from duckgrove.errors import GroveError
from duckgrove.pipelines.faults import out_of_memory
from duckgrove.pipelines.settings import BuildSettings
from duckgrove.pipelines.warehouse import Warehouse
from duckgrove.udf.cluster import on_cluster

_POOL_SIZES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_POLL_SECONDS = 0.02


@contextmanager
def limited(warehouse: Warehouse, settings: BuildSettings) -> Iterator[None]:
    """Apply the settings to DuckDB, whose thread count the kernels read, and to the libraries."""
    statements = []
    with ExitStack() as stack:
        if settings.threads is not None:
            statements.append(f"set threads = {settings.threads}")
            stack.enter_context(_library_threads(settings.threads))
        if settings.memory_limit is not None:
            from duckgrove.udf.memory import process_limited  # An idle build needs no Arrow.

            # DuckDB fills its share with cached blocks, so Python needs a share of its own.
            statements.append(f"set memory_limit = '{settings.memory_limit // 2}B'")
            stack.enter_context(process_limited(settings.memory_limit))
            stack.enter_context(_memory_watch(settings.memory_limit))
        if settings.scheduler is not None:
            stack.enter_context(on_cluster(settings.scheduler))
        warehouse.limit("; ".join(statements))
        yield


@contextmanager
def _library_threads(threads: int) -> Iterator[None]:
    import pyarrow as pa
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        stack.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(threads)
        stack.enter_context(threadpool_limits(threads))
        # Libraries that load later size their pools from the environment.
        stack.callback(os.environ.update, {n: v for n, v in os.environ.items() if n in _POOL_SIZES})
        for name in _POOL_SIZES:
            os.environ[name] = str(threads)
            stack.callback(os.environ.pop, name)
        yield


@contextmanager
def _memory_watch(limit: int) -> Iterator[None]:
    """Stop the work, as Ctrl-C would, once the process holds more than `limit` bytes.

    A cap from the operating system would make native code abort, with no message.
    """
    import psutil

    process, is_done, is_over = psutil.Process(), threading.Event(), threading.Event()
    usual = signal.getsignal(signal.SIGINT)

    def watch() -> None:
        while not is_done.wait(_POLL_SECONDS):
            if process.memory_info().rss > limit:
                is_over.set()
                _thread.interrupt_main()
                return

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        # A scheduler may have told the process to ignore Ctrl-C.
        if is_over.is_set():
            raise KeyboardInterrupt
        if callable(usual):
            usual(number, frame)

    watcher = threading.Thread(target=watch)
    signal.signal(signal.SIGINT, on_interrupt)
    try:
        try:
            watcher.start()
            yield
        finally:
            is_done.set()
            watcher.join()
    except BaseException:
        if not is_over.is_set():
            raise
        raise GroveError(
            f"The build needed more than its memory_limit of {limit / 1e9:.3g} GB.\n"
            f"{out_of_memory()}"
        ) from None
    finally:
        signal.signal(signal.SIGINT, usual)
