"""Ctrl-C ends a long fit, and the connection goes on working."""

import signal
import subprocess
import sys
import time

import pytest

SCRIPT = """
import duckgrove

db = duckgrove.connect().execute("set enable_progress_bar = false")
db.execute('''
    create table t as
    select *, a + b + random() > 1.5 as y from (select random() a, random() b from range(300000))
''')
small = "select status from train_classifier('(from t limit 30000)', 'y', options := {trials: 2})"
db.sql(small).fetchall()
print("started", flush=True)
try:
    db.sql("from train_classifier('t', 'y', options := {trials: 100, rules: true, cf: 1})").fetchall()
except BaseException:
    print("stopped", flush=True)
print(db.sql(small).fetchall())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_training():
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            # Left alone, the fit would run for many minutes.
            assert child.communicate(timeout=60)[0] == "stopped\n[('ok',)]\n"
        finally:
            child.kill()
