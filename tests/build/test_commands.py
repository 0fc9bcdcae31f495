import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest

from duckgrove.pipelines.project import Project
from duckgrove.pipelines.text_files import read_text


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "duckgrove", *map(str, words)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +(\w+)$", log, re.MULTILINE))


def test_help_and_an_idle_build_import_nothing_heavy(build_project):
    assert imported_by("--help") & {"click", "duckdb", "pydantic", "rich"} == {"click"}
    build_project({"raw/a.csv": "x\n1\n", "sql/marts/b.sql": "from {{ ref('a') }}"})
    idle = imported_by("build", "--project", build_project.folder)
    assert idle & {"duckdb", "numpy", "pyarrow"} == {"duckdb"}
    query = imported_by("sql", "--project", build_project.folder, "from marts.b")
    assert query & {"duckdb", "numba", "pandas", "scipy", "jinja2"} == {"duckdb"}


@pytest.mark.parametrize(
    "clock", ["age(date '2020-01-01')", "transaction_timestamp()", "current_localtime()"]
)
def test_a_step_that_reads_the_clock_runs_every_time(build_project, clock):
    build_project({"raw/a.csv": "x\n1\n", "sql/staging/b.sql": f"select {clock}::varchar as t"})
    build_project()
    assert list(build_project.outcome.built) == ["staging.b"]


def test_settings_and_steps_may_be_saved_by_powershell(build_project):
    texts = {"duckgrove.toml": "[build]\r\nhistory = 3\r\n", "sql/marts/b.sql": "select '市' as x"}
    files = {name: text.encode("utf-16") for name, text in texts.items()}
    db = build_project(files | {"raw/a.csv": "x\n1\n"})
    assert db.sql("from marts.b").fetchall() == [("市",)]


def test_init_writes_the_true_defaults_and_keeps_what_is_there(build_project, run):
    run("init")
    folder = build_project.folder
    assert (folder / "templates/sales.csv").read_text().startswith("paid_at,amount")
    project = Project(folder)
    assert not project.has_inputs
    path = folder / "duckgrove.toml"
    commented = path.read_text(encoding="utf-8")
    edited, count = re.subn(r"(?m)^# (?=\S+ = )", "", commented)
    assert count > 5
    path.write_text(edited, encoding="utf-8")
    run("init")
    assert path.read_text(encoding="utf-8") == edited
    assert Project(folder).settings == project.settings


def test_build_and_status_say_what_happened_and_what_is_stale(shop, run):
    assert "has not been built" in run("status").output
    summary = run("build").output
    for part in ("Built 4 tables", "data is old: it ends on 2020-01-09", "marts.total  1 row"):
        assert part in summary
    assert "Stale" not in run("status").output
    shop.write({"raw/till.csv": "paid_on,amount\n2020-01-01,1\n"})
    assert re.search(r"marts.total +sources.till changed", run("status").output)
    assert "Did you mean 'total'" in run("build", "--select", "totl").output


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_step_and_leaves_nothing_behind(shop):
    def press_soon(table):
        if table == "marts.slow":
            target = (threading.main_thread().ident, signal.SIGINT)
            threading.Timer(0.3, signal.pthread_kill, target).start()

    slow = "select count(*) as n from range(100000000000) where hash(range) = 1"
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises((KeyboardInterrupt, RuntimeError)):
            shop({"sql/marts/slow.sql": slow}, on_progress=press_soon)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not [*shop.folder.glob(".build-*"), *shop.folder.glob("*.duckdb")]


def test_sql_writes_only_when_told_to(shop, run):
    assert "Run build first" in run("sql", "from marts.total").output
    assert "--write" in run("sql", "create table t as select 1").output
    shop()
    refused = run("sql", "delete from marts.total")
    assert (refused.exit_code, "add --write" in refused.output) == (1, True)
    assert run("sql", "--write", "create table t as select '=1' as a, -2 as b").exit_code == 0
    assert run("sql", "--format=csv", "from t").output == "a,b\n'=1,-2\n"
    assert "-2" in run("sql", "from t").output


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_file_loading_and_leaves_nothing_behind(build_project, tmp_path):
    build_project.write({"raw/long.csv": "Title,\nday,n\n" + "2020-01-01,1\n" * 2_000_000})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "duckgrove", "build", "--project", build_project.folder],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(build_project.folder.glob(".build-*/*/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].split() == ["Building", "raw.long", "Aborted!"]
    assert {path.name for path in build_project.folder.iterdir()} <= {"raw", ".build.lock"}
    assert not any(scratch.iterdir())


def test_a_pipe_carries_utf_8_whatever_the_locale(tmp_path):
    command = [sys.executable, "-m", "duckgrove", "sql", "--format=csv", "-", "--project", tmp_path]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    query = "select '高' as a, length(a) as n".encode()
    printed = subprocess.run(command, input=query, env=windows, capture_output=True, check=True)
    assert printed.stdout.decode().split() == ["a,n", "高,1"]


def test_a_file_with_lone_carriage_returns_has_plain_line_ends(tmp_path):
    path = tmp_path / "duckgrove.toml"
    path.write_bytes(b"[build]\rthreads = 1\r\n")
    assert read_text(path, path.name) == "[build]\nthreads = 1\n"
