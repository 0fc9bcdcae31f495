"""A call that cannot fit is refused with the way out. Each cap is a real one, on a child process."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import duckdb
import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc, and sets an rlimit.")

LIMIT = 500_000_000
CHILD = """
import json, re, resource, sys
import duckgrove, psutil
from duckgrove.errors import plain_message

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])

cap, call, rows = sys.argv[1:]
db = duckgrove.connect().execute("set enable_progress_bar = false; set threads = 2")

def run(rows):
    db.execute(f'''
        create or replace view my_table as
        select hash(range) % 1000 as a, hash(range, 1) % 9000 as b, hash(range, 2) % 200000 as c,
            range % 3 as y, range % 300 as label, range // 500 as shop,
            date '2020-01-01' + (range % 500)::int as day
        from range({rows})
    ''')
    return db.sql(f"select count(*) from {call}").fetchall()

run(600)
before, usage = peak(), psutil.Process().memory_info()
if cap == "memory_limit":
    db.execute("set memory_limit = '500MB'")
elif cap == "address space":
    resource.setrlimit(resource.RLIMIT_AS, (usage.vms + 500_000_000,) * 2)
try:
    run(rows)
except Exception as error:
    print(json.dumps([plain_message(error), before, peak(), run(600)]))
"""
ENDLESS = 10**10


def training(algorithm, target="y"):
    return f"train_classifier('my_table', '{target}', algorithm := '{algorithm}', exclude := 'day')"


def refused(cap, call, rows, **environment):
    """Return a call's error, and the peak memory before and after it. A small one must still work."""
    command = [sys.executable, "-c", CHILD, cap, call, str(rows)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=300
    )
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    message, before, after, [[small_result]] = json.loads(done.stdout)
    assert "train on a sample" in message and small_result
    return message, before, after


MENU = """plan_menu(
    '(select a::text as item, ''lunch'' as meal, 100 as energy, 30 as min_grams, 250 as max_grams
        from range(5) as dishes(a))',
    '(select shop * 500 + (day - date ''2020-01-01'') as child, ''energy'' as nutrient,
        300 as target from my_table where child < 2 or shop > 1)',
    days := 1, group_by := 'child'
)"""


# But for the menu's, these rows fit, and it is the work on them that does not.
@pytest.mark.parametrize(
    ("call", "rows"),
    [
        pytest.param(training("c50"), 3_000_000, id="tree"),
        pytest.param(training("ftrl"), 2_000_000, id="ftrl"),
        pytest.param("train_regressor('my_table', 'y', 'ridge')", 2_500_000, id="learner"),
        pytest.param(
            "evaluate('(from train_classifier(''(from my_table limit 600)'', ''label''))', 'my_table')",
            300_000,
            id="evaluation",
        ),
        pytest.param(
            "forecast('my_table', 'day', 'a', known := [], group_by := 'shop')",
            9_000_000,
            id="forecast",
        ),
        pytest.param("train_recommender('my_table', 'c', 'b')", 9_000_000, id="recommender"),
        pytest.param(MENU, ENDLESS, id="menu"),
    ],
)
def test_a_call_is_held_to_its_connections_memory_limit(call, rows):
    message, before, after = refused("memory_limit", call, rows)
    assert "more than its memory_limit of 0.5 GB" in message
    assert after - before < 1.3 * LIMIT


def test_a_cap_on_address_space_is_met_with_the_way_out():
    message, _, _ = refused("address space", training("c50"), 3_000_000)
    assert "more than the memory that is free" in message


def test_a_job_is_held_within_the_size_that_duckdb_finds_for_it():
    # DuckDB reads this where it reads a container's limit, which a test cannot set.
    _, _, peak = refused("none", training("c50"), 5_000_000, SLURM_MEM_PER_NODE="1G")
    assert peak < 1e9


@pytest.fixture
def large(db):
    features = ", ".join(f"range % {n + 2} as x{n}" for n in range(10))
    return db.execute(f"create view my_table as select {features}, range y from range(400000)")


def train(connection, data="'my_table'"):
    call = f"train_regressor({data}, 'y', algorithm := 'ridge')"
    return connection.sql(f"select status from {call}").fetchall()


def test_rows_larger_than_duckdbs_share_are_trained(large):
    assert train(large, "'(from my_table limit 9)'") == [("ok",)]
    assert train(large.execute("set memory_limit = '30MB'")) == [("ok",)]


def test_what_is_free_bounds_a_call_and_the_way_out_works(large, monkeypatch):
    assert train(large, "'(from my_table limit 9)'") == [("ok",)]
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20_000_000))
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))
    with pytest.raises(duckdb.Error, match="more than the memory that is free") as caught:
        train(large)
    [sample] = re.findall(r"such as ('.*?')", str(caught.value))
    assert train(large, sample) == [("ok",)]
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=10**10))
    assert train(large) == [("ok",)]
