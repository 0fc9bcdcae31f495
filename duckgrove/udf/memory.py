"""Refusing training data that cannot fit in memory, before the system kills the process for it."""

import sys

from duckgrove.errors import GroveError

# Thousands of small groups should not each ask the system.
_BYTES_WORTH_ASKING = 16_000_000


def require_room(rows: int, features: int) -> None:
    """Refuse a matrix of floats that is about to be filled, if memory and swap cannot hold it."""
    needed = 8 * rows * features
    # Other systems grow their swap on demand, so what is free there is no bound.
    if needed < _BYTES_WORTH_ASKING or sys.platform != "linux":
        return
    import psutil

    free = psutil.virtual_memory().available + psutil.swap_memory().free
    if needed > free:
        raise GroveError(
            f"Training on {rows:,} rows of {features:,} features needs at least "
            f"{needed / 1e6:,.0f} MB more memory, and {free / 1e6:,.0f} MB is free. Train on a "
            "sample, such as '(from my_table using sample 10% (bernoulli))', or on fewer "
            "`features` or groups."
        )
