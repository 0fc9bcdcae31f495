import os
import threading

import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

from duckgrove.errors import GroveError

TOML = "duckgrove.toml"
SEEN = "select current_setting('threads') as threads, current_setting('memory_limit') as memory"


def test_the_limits_hold_for_duckdb_and_the_libraries_and_then_end(shop):
    def pools():
        sizes = {pool["num_threads"] for pool in threadpool_info()}
        return sizes, pa.cpu_count(), os.environ.get("OMP_NUM_THREADS")

    before, during = pools(), []
    files = {TOML: '[build]\nthreads = 1\nmemory_limit = "64GiB"', "sql/marts/seen.sql": SEEN}
    db = shop(files, on_progress=lambda _: during.append(pools()))
    assert db.sql("from marts.seen").fetchall() == [(1, "32.0 GiB")]
    assert during[-1] == ({1}, 1, "1")
    assert pools()[1:] == before[1:]


def test_memory_held_outside_duckdb_counts_too(shop):
    held = []

    def hoard(table):
        if table == "marts.slow":
            threading.Timer(0.3, lambda: held.append(b"x" * 500_000_000)).start()

    shop.write({"sql/marts/slow.sql": "from range(1000000000000) where hash(range) = 1"})
    with pytest.raises(GroveError, match=r"more than its memory_limit of 0\.5 GB"):
        shop({TOML: '[build]\nmemory_limit = "500MB"'}, on_progress=hoard)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[build]\nthreads = 0", "threads = 0"),
        ("[build]\nmemory_limit = 8", 'at least "500MB"'),
        ("threads = 2", r"such as \[build\]"),
    ],
)
def test_a_mistake_is_named(shop, text, message):
    with pytest.raises(GroveError, match=message):
        shop({TOML: text})
