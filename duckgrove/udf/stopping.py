"""Ctrl-C for long UDFs. DuckDB waits for a running UDF, so the work must poll a flag."""

import functools
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from types import FrameType
from typing import Any, ParamSpec, TypeVar

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Ctrl-C raises this flag and puts a new one in its place, so later work starts afresh.
_flag = np.zeros(1, np.bool_)


def stop_flag() -> Flags:
    """Return the flag that the next Ctrl-C raises. Take it when work begins; kernels can read it."""
    return _flag


def check(flag: Flags) -> None:
    if flag[0]:
        raise GroveError("Interrupted.")


def stoppable(udf: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a UDF return at once on Ctrl-C, and leave its work to end at its next poll."""

    @functools.wraps(udf)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        flag, pool = stop_flag(), ThreadPoolExecutor(1)
        # Python handles a signal only while the main thread, which this may be, runs Python.
        running = pool.submit(udf, *arguments, **named)
        pool.shutdown(wait=False)
        while not wait([running], timeout=0.05).done:
            check(flag)
        check(flag)
        return running.result()

    return run


def watch_for_ctrl_c() -> None:
    """Have Ctrl-C raise the flag before it does what it did. Notebooks reset this for each cell."""
    handler = signal.getsignal(signal.SIGINT)
    is_watched = getattr(handler, "func", None) is _on_ctrl_c
    if (
        callable(handler)
        and not is_watched
        and threading.current_thread() is threading.main_thread()
    ):
        signal.signal(signal.SIGINT, functools.partial(_on_ctrl_c, handler))


def _on_ctrl_c(handler: Callable[..., Any], number: int, frame: FrameType | None) -> None:
    global _flag
    _flag[0], _flag = True, np.zeros(1, np.bool_)
    handler(number, frame)
