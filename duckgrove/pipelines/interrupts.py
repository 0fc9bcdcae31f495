"""Ctrl-C for long queries. DuckDB misses the signal while the main thread is busy in a task."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from duckdb import DuckDBPyConnection


def run_interruptibly(connection: DuckDBPyConnection, work: Callable[[], object]) -> None:
    """Do work on the connection in another thread, and stop its queries if this one is stopped."""
    with ThreadPoolExecutor(max_workers=1) as pool:
        running = pool.submit(work)
        try:
            # An endless wait would miss the memory watch, and Ctrl-C on Windows.
            while not running.done():
                wait([running], timeout=0.05)
            running.result()
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], timeout=0.05)
