"""What the benchmarks share: the public data, and a warm timer."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path


def public_data() -> Path:
    if not os.environ.get("DUCKGROVE_DATA"):
        sys.exit("Set DUCKGROVE_DATA to the folder of public data sets.")
    return Path(os.environ["DUCKGROVE_DATA"]).resolve()


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """Return the least time of a few runs, so that the first may compile and import."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
