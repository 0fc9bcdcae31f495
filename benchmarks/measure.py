"""What the benchmarks share: their data, a warm timer and memory gauges."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# Draws depend on the row's number alone, so generated data is the same on any number of threads.
GENERATING_MACROS = """
    create temp macro numbers(count) as table from range(count::bigint) as listed(n);
    create temp macro draw(n, salt, count) as (hash(hash(n) // 64 + salt) % count::bigint)::int;
    create temp macro unit(n, salt) as draw(n, salt, 100000) / 1e5;
"""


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


def run_python(arguments: list, **environment: str) -> tuple[float, float]:
    """Return a process's seconds and peak gigabytes. Linux only.

    The system starts a child's peak at its parent's, so call this from a small process.
    """
    start, command = time.perf_counter(), [sys.executable, *arguments]
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def peak_gigabytes(sql: str) -> float:
    """Return the most memory that a fresh process holds while it runs some SQL. Linux only."""
    script = (
        "import duckgrove, sys; duckgrove.connect().execute(sys.argv[1]).fetchall(); "
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", script, sql], text=True)
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9
