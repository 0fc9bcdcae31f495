"""Real processes that are killed, stopped or starved leave the old warehouse or the new one."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import duckdb
import pytest

from duckgrove.pipelines.warehouse import build_lock

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")
FILES = {"raw", "sql", ".build.lock", "warehouse.duckdb", "warehouse.previous.duckdb"}
MINE = """create table mine as select 1 as x; create macro twice(x) as 2 * x;
create view seen as select twice(sum(x)) as y from mine"""


@pytest.fixture(scope="module")
def command():
    """Run a command on a project in a process of its own, and return its exit code and output."""
    script = Path(__file__).with_name("faulty_commands.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], text=True, **pipes) as server:

        def run(folder, *words, **fault):
            job = {"words": [*words, "--project", str(folder)], **fault}
            print(json.dumps(job), file=server.stdin, flush=True)
            code, output = json.loads(server.stdout.readline())
            assert "Traceback" not in output
            return code, output

        yield run


@pytest.fixture(scope="module")
def template(command, tmp_path_factory):
    """A project built to 1 and then 2, with the user's objects, whose next build gives 3."""
    folder = tmp_path_factory.mktemp("template")
    (folder / "raw").mkdir()
    (folder / "sql/marts").mkdir(parents=True)
    (folder / "sql/marts/total.sql").write_text("select sum(n) as n from {{ ref('raw.till') }}")
    for number in (1, 2, 3):
        (folder / "raw/till.csv").write_text(f"n\n{number}\n")
        assert number == 3 or command(folder, "build")[0] == 0
    with duckdb.connect(folder / "warehouse.duckdb") as db:
        db.execute(MINE)
    (folder / "warehouse.duckdb").chmod(0o640)
    return folder


@pytest.fixture
def folder(template, tmp_path):
    return shutil.copytree(template, tmp_path / "project")


def total(folder, name="warehouse.duckdb", seen=2):
    """Return the build's number, having seen that it is whole and that the user lost nothing."""
    assert (folder / name).stat().st_mode & 0o777 == 0o640
    with duckdb.connect(folder / name, read_only=True) as db:
        assert db.sql("from seen").fetchall() == [(seen,)]
        (numbers,) = db.sql("from raw.till, marts.total").fetchall()
    assert numbers[0] == numbers[1]
    return numbers[0]


def names(folder):
    return {path.name for path in folder.iterdir()}


def crash_after(folder, statement):
    """Commit a statement in a process that dies before its log is written into the file."""
    code = (
        "import duckdb, os, sys; d = duckdb.connect(sys.argv[1]); d.sql(sys.argv[2]); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code, folder / "warehouse.duckdb", statement], check=True)
    assert "warehouse.duckdb.wal" in names(folder)


@contextmanager
def reading(folder):
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as db:
        yield db


def at_every_change(command, folder, word, stop):
    """Yield copies of a project, each after a command was stopped one change later."""
    for at in count(1):
        copy = shutil.copytree(folder, folder.with_name(f"at {at}"))
        with reading(copy):
            code, _ = command(copy, word, signal=stop, at=at)
        if code == 0:
            return
        yield copy


@pytest.mark.parametrize(
    ("word", "stop", "new"),
    [("build", signal.SIGKILL, 3), ("build", signal.SIGINT, 3), ("rollback", signal.SIGKILL, 1)],
)
def test_a_stop_at_any_point_leaves_one_whole_build(command, folder, word, stop, new):
    found = set()
    for copy in at_every_change(command, folder, word, stop):
        found.add(number := total(copy))
        assert number == new or stop == signal.SIGKILL or names(copy) == FILES
        with build_lock(copy):
            assert names(copy) == FILES
        with duckdb.connect(copy / "warehouse.previous.duckdb", read_only=True) as db:
            assert db.sql("from marts.total").fetchall() == [(1 if number == 2 else 2,)]
    assert found == {2, new}


def test_a_build_shuts_out_others_and_the_next_clears_up_its_kill(command, folder):
    slow = folder / "sql/checks/slow.sql"
    slow.parent.mkdir()
    slow.write_text("from {{ ref('total') }}, range(1000000000000) where hash(range) = n")
    words = [sys.executable, "-m", "duckgrove", "build", "--project", folder]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as first:
        try:
            assert "Building checks.slow\n" in first.stderr
            assert "Another build" in command(folder, "build")[1]
            assert "Another build" in command(folder, "rollback")[1]
            assert "needs it alone" in command(folder, "sql", "--write", "drop view seen")[1]
            assert total(folder) == 2
        finally:
            first.kill()
    slow.unlink()
    assert (total(folder), names(folder) > FILES) == (2, True)
    assert command(folder, "build")[0] == 0
    assert (total(folder), names(folder)) == (3, FILES)


def test_a_full_disk_is_named_and_changes_nothing(command, folder):
    (folder / "sql/marts/wide.sql").write_text("select hash(range) as h from range(400000)")
    size = (folder / "warehouse.duckdb").stat().st_size
    for largest in (size // 2, size, size + 2_000_000):
        code, output = command(folder, "build", largest_file=largest)
        assert (code, "The disk is full" in output) == (1, True), output
        assert (total(folder), names(folder)) == (2, FILES)


def test_rows_in_a_leftover_log_are_kept_once(command, folder):
    crash_after(folder, "insert into mine values (10)")
    assert command(folder, "build")[0] == 0
    assert (total(folder, seen=22), names(folder)) == (3, FILES)


@pytest.mark.parametrize("is_written_since", [False, True])
def test_a_log_that_a_reader_holds_survives_a_kill_in_the_swap(command, folder, is_written_since):
    crash_after(folder, "insert into mine values (10)")
    with reading(folder):
        command(folder, "build", signal=signal.SIGKILL, at="/warehouse.duckdb")
    assert "warehouse.duckdb.wal" not in names(folder)
    if is_written_since:
        crash_after(folder, "insert into mine values (100)")
        assert "only in warehouse.recovered" in command(folder, "build")[1]
        assert total(folder, next(folder.glob("*.recovered*")).name, seen=22) == 3
    with reading(folder):
        assert command(folder, "build")[0] == 0
    assert total(folder, seen=202 if is_written_since else 22) == 3


def test_a_build_that_cannot_replace_the_file_waits_and_is_not_run_again(command, folder):
    code, output = command(folder, "build", refused="/warehouse.duckdb")
    assert (code, "kept as warehouse.new.duckdb. Close" in output) == (1, True)
    assert (total(folder), total(folder, "warehouse.new.duckdb")) == (2, 3)
    assert "Cannot replace" in command(folder, "build", refused="/warehouse.duckdb")[1]
    code, output = command(folder, "build")
    assert (code, "Building" in output) == (0, False)
    assert (total(folder), names(folder)) == (3, FILES)


def test_a_waiting_build_never_undoes_what_the_user_wrote_since(command, folder):
    command(folder, "build", refused="/warehouse.duckdb")
    crash_after(folder, "insert into mine values (10)")
    assert command(folder, "build")[0] == 0
    assert (total(folder, seen=22), names(folder)) == (3, FILES)


def test_training_past_the_memory_limit_stops_with_the_way_out(command, folder):
    (folder / "duckgrove.toml").write_text('[build]\nmemory_limit = "500MB"')
    (folder / "sql/marts/big.sql").write_text(
        "select status from train_regressor('(select range as x, range % 7 as y "
        "from range(50000000))', target := 'y', algorithm := 'ridge')"
    )
    code, output = command(folder, "build")
    assert (code, "train on a sample" in output) == (1, True), output
    assert total(folder) == 2
