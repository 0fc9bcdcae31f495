"""Stopping a long UDF, on Ctrl-C or for lack of memory. DuckDB cannot, so the work polls a flag."""

import functools
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from types import FrameType
from typing import Any, ParamSpec, TypeVar

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf import memory
from duckgrove.udf.arrays import Flags

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_POLL_SECONDS = 0.02
_own_flag: ContextVar[Flags] = ContextVar("stop")
# Ctrl-C raises this flag and puts a new one in its place, so later work starts afresh.
_flag = np.zeros(1, np.bool_)


def stop_flag() -> Flags:
    """Return the running call's flag, which kernels can read; outside a call, the next Ctrl-C's."""
    return _own_flag.get(_flag)


def check(flag: Flags) -> None:
    if flag[0]:
        raise GroveError("Interrupted.")


def stoppable(udf: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a UDF under watch. On Ctrl-C it returns at once, and its work ends at its next poll."""

    @functools.wraps(udf)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        ctrl_c, stop, budget, refusal = _flag, np.zeros(1, np.bool_), memory.Budget(), None

        def work() -> Result:
            _own_flag.set(stop)
            memory.budget.set(budget)
            return udf(*arguments, **named)

        # Python handles a signal only while the main thread, which this may be, runs Python.
        pool = ThreadPoolExecutor(1)
        running = pool.submit(work)
        pool.shutdown(wait=False)
        try:
            while not wait([running], _POLL_SECONDS).done:
                check(ctrl_c)
                # The refusal waits for the work to end, so that a smaller call finds room.
                refusal = refusal or budget.refusal()
                stop[0] = refusal is not None
        finally:
            stop[0] = True
        check(ctrl_c)
        if error := running.exception():
            # Its frames hold the work's arrays.
            traceback.clear_frames(error.__traceback__)
            refusal = refusal or (memory.too_large() if _is_out_of_memory(error) else None)
        if error or refusal:
            memory.release()
        if refusal:
            raise refusal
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


def _is_out_of_memory(error: BaseException) -> bool:
    # XGBoost wraps C++'s error in its own.
    return isinstance(error, MemoryError) or "bad_alloc" in str(error)
