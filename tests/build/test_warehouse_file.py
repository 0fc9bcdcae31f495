import os
import struct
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


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("update meta.builds set format_version = 99", "newer duckgrove"),
        ("update meta.tables set state = '{'", "is damaged"),
        ("drop table meta.tables", "is damaged"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(shop, run, edit, message):
    shop()
    shop.connect(read_only=False).execute(edit)
    for command in ("build", "status", "rollback"):
        assert message in run(command).output


def with_version(data, version):
    """Return a DuckDB file whose first header names another storage version."""
    header = data[8:12] + version.to_bytes(8, "little") + data[20:4096]
    checksum = 5381
    for (word,) in struct.iter_unpack("<Q", header):
        checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
    return checksum.to_bytes(8, "little") + header + data[4096:]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is damaged"),
        (lambda data: b"not a database" * 1000, "is damaged"),
        (lambda data: data[:20_000], "is damaged"),
        (lambda data: data[:13_000] + b"?" * (len(data) - 13_000), "is damaged"),
        (lambda data: with_version(data, 99), "Upgrade"),
    ],
    ids=["emptied", "foreign", "cut short", "overwritten", "newer"],
)
def test_a_newer_or_damaged_file_is_refused_and_left_alone(shop, run, damage, message):
    shop()
    shop.close()
    path = shop.folder / "warehouse.duckdb"
    path.write_bytes(data := damage(path.read_bytes()))
    for command in (["build"], ["rollback"], ["sql", "from marts.total"]):
        assert message in run(*command).output
    assert path.read_bytes() == data


def test_it_reads_from_another_folder_without_the_functions(shop, tmp_path):
    shop()
    shop.close()
    moved = (shop.folder / "warehouse.duckdb").rename(tmp_path / "moved.duckdb")
    shop.write({"raw/till.csv": None})
    with duckdb.connect(moved, read_only=True) as db:
        assert db.sql("select total from marts.total").fetchall() == [(30,)]
