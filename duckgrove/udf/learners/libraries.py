"""The process-wide settings under which libraries fit."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock = threading.Lock()
_settings = ExitStack()
_fits = 0


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Silence the libraries' warnings, and keep BLAS to one thread so that its sums repeat.

    Fits overlap in threads, so the first applies the settings and the last undoes them.
    """
    global _fits
    with _lock:
        if not _fits:
            _settings.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            _settings.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module="sklearn|scipy|numpy|xgboost")
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _settings.close()


@cache
def _thread_pools() -> Any:
    # SciPy's own BLAS must be loaded to be found.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
