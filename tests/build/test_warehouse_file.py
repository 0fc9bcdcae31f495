import os
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from duckgrove.errors import GroveError
from duckgrove.pipelines.build import build

CHANGE = {"raw/till.csv": "paid_on,amount\n2020-01-01,5\n"}


def elsewhere(shop, code, read_only=False):
    """Return the command for another process that has the warehouse open as `db`."""
    shop.close()
    path = str(shop.folder / "warehouse.duckdb")
    opening = f"import duckdb, os; db = duckdb.connect({path!r}, read_only={read_only})"
    return [sys.executable, "-c", f"{opening}; {code}"]


@contextmanager
def held_open(shop, read_only):
    command = elsewhere(shop, "print(flush=True); input()", read_only)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        try:
            yield
        finally:
            process.communicate(b"\n")


def test_an_idle_build_leaves_the_file_alone(shop):
    shop()
    before = (shop.folder / "warehouse.duckdb").stat()
    shop()
    after = (shop.folder / "warehouse.duckdb").stat()
    assert (before.st_ino, before.st_ctime_ns) == (after.st_ino, after.st_ctime_ns)


def test_a_reader_does_not_block_the_build_and_a_writer_is_named(shop):
    shop()
    with held_open(shop, read_only=True):
        assert shop(CHANGE).sql("select total from marts.total").fetchall() == [(5,)]
    with held_open(shop, read_only=False), pytest.raises(GroveError, match="open for writing"):
        shop()


def test_no_writer_or_second_build_gets_in_between_copy_and_swap(shop):
    shop()
    writer, seen = elsewhere(shop, "db.execute('create table lost (x int)')"), []

    def intrude(table):
        if table == "marts.total":
            seen.append(subprocess.run(writer, capture_output=True, text=True).stderr)
            with pytest.raises(GroveError, match="Another build"):
                build(shop.folder)

    shop(CHANGE, on_progress=intrude)
    assert "lock" in seen[0]


def test_rows_in_a_leftover_log_are_kept_once_even_if_a_swap_fails(shop, monkeypatch):
    shop()
    shop.connect(read_only=False).execute("create table mine (x int)")
    subprocess.run(elsewhere(shop, "db.execute('insert into mine values (1)'); os._exit(0)"))
    log = shop.folder / "warehouse.duckdb.wal"
    replace = type(log).replace

    def refuse(path, target):
        if target.suffix == ".duckdb":
            raise PermissionError
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(type(log), "replace", refuse)
        with pytest.raises(GroveError, match="Cannot replace"):
            shop(CHANGE)
    assert log.exists()
    assert shop().sql("from mine").fetchall() == [(1,)]
    assert not log.exists()


def test_a_killed_build_changes_nothing_and_is_cleared_away(shop):
    path = shop.folder / "warehouse.duckdb"
    shop({"raw/till.csv": None, "raw/a.csv": "x\n1\n", "raw/b.csv": "x\n1\n"})
    shop.close()
    before = path.read_bytes()
    code = (
        "import os, pathlib, sys; from duckgrove.pipelines.build import build;"
        "build(pathlib.Path(sys.argv[1]), full=True,"
        " on_progress=lambda table: table == 'raw.b' and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", code, shop.folder]).returncode == 9
    assert path.read_bytes() == before
    assert list(shop.folder.glob(".build-*"))
    shop()
    assert not list(shop.folder.glob(".build-*"))


def test_a_users_database_keeps_its_objects_and_permissions_in_the_old_format(shop):
    path = shop.folder / "warehouse.duckdb"
    with duckdb.connect(path) as db:
        db.execute("create table mine as select 1 as x; create macro one() as 1")
        db.execute("create view seen as select x + one() from mine")
    path.chmod(0o640)
    db = shop()
    assert db.sql("from seen").fetchall() == [(2,)]
    tags = db.sql("select tags from duckdb_databases() where database_name = 'warehouse'")
    assert tags.fetchall()[0][0]["storage_version"].startswith("v1.0.0")
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["mine", "total"])
def test_a_step_never_overwrites_a_users_table(shop, name):
    shop()
    shop.connect(read_only=False).execute(f"create or replace table marts.{name} as select 7")
    with pytest.raises(GroveError, match=rf"overwrite your own marts\.{name}"):
        shop({"sql/marts/mine.sql": "select 1 as x"})
    assert shop.connect().sql(f"from marts.{name}").fetchall() == [(7,)]


def test_a_newer_format_is_refused(shop):
    shop()
    shop.connect(read_only=False).execute("update meta.builds set format_version = 99")
    with pytest.raises(GroveError, match="newer duckgrove"):
        shop()


def test_it_reads_from_another_folder_without_the_functions(shop, tmp_path):
    shop()
    shop.close()
    moved = (shop.folder / "warehouse.duckdb").rename(tmp_path / "moved.duckdb")
    shop.write({"raw/till.csv": None})
    with duckdb.connect(moved, read_only=True) as db:
        assert db.sql("select total from marts.total").fetchall() == [(30,)]
