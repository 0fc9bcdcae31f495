"""What the benchmarks share: the public data, a warm timer and a memory gauge."""

import os
import subprocess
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


def peak_gigabytes(sql: str) -> float:
    """Return the most memory that a fresh process holds while it runs some SQL. Linux only."""
    script = (
        "import duckgrove, sys; duckgrove.connect().execute(sys.argv[1]).fetchall(); "
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", script, sql], text=True)
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9
