"""Rollback: the previous build's tables, among whatever the user has made since."""

from contextlib import closing
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.pipelines import meta
from duckgrove.pipelines.catalog import column_comments, set_comments, sql_name
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.ledger import Ledger
from duckgrove.pipelines.outcome import Outcome
from duckgrove.pipelines.swapping import PREVIOUS_FILE
from duckgrove.pipelines.warehouse import (
    WAREHOUSE_FILE,
    Warehouse,
    attach,
    build_lock,
    require_project,
)


def rollback(folder: Path, *, undo: bool = False) -> meta.Build:
    """Restore the build before the last, or with `undo` the one rolled back, and return it."""
    require_project(folder)
    with (
        explained_faults(folder / WAREHOUSE_FILE),
        build_lock(folder),
        closing(Warehouse(folder)) as warehouse,
    ):
        current, beside = _read(warehouse), warehouse.path.parent
        with (
            explained_faults(beside / PREVIOUS_FILE),
            closing(Warehouse(beside, PREVIOUS_FILE)) as other,
        ):
            previous = _read(other)
            _require_fit(current, previous, undo)
            _restore(current, previous)
        warehouse.swap()
    return previous.builds[-1]


def _read(warehouse: Warehouse) -> Ledger:
    return Ledger(warehouse, Outcome(warehouse.path), is_dry=True)


def _require_fit(current: Ledger, previous: Ledger, undo: bool) -> None:
    path = current.warehouse.path
    if not current.builds:
        raise GroveError(f"{path} has not been built, so there is nothing to roll back.")
    is_earlier = bool(previous.builds) and previous.builds[-1] in current.builds[:-1]
    is_later = current.builds[-1] in previous.builds[:-1]
    if undo and not is_later:
        raise GroveError("There is no rollback to undo since the last build.")
    if is_later and not undo:
        raise GroveError(
            "The last build is rolled back already, and no earlier one is kept. "
            "To bring it back, add --undo."
        )
    if not (is_earlier or is_later):
        raise GroveError(f"No earlier build of {path} is kept, so there is nothing to restore.")
    if current.has_real_data and not previous.has_real_data:
        raise GroveError("The previous build is the generated sample, which never replaces yours.")
    for record in previous.records:
        if record.table.lower() in current.relations and not current.exists(record.table):
            raise GroveError(
                f"The rollback would overwrite your own {record.table}. Rename it, or drop it."
            )


def _restore(current: Ledger, previous: Ledger) -> None:
    shared = {
        record.table
        for record in current.records
        if record == previous.record(record.table)
        and current.exists(record.table)
        and not current.is_edited(record)
    }
    connection = current.warehouse.edit()
    attach(connection, previous.warehouse.path, "previous", read_only=True)
    for table in _owned(current, but=shared):
        connection.execute(f"drop table if exists {sql_name(table)}")
    for table in _owned(previous, but=shared):
        if entry := previous.relations.get(table.lower()):
            name = sql_name(table)
            connection.execute(f"create schema if not exists {table.partition('.')[0]}")
            connection.execute(f"create table {name} as from previous.{name}")
            comments = column_comments(previous.warehouse.connection, [entry.name])
            set_comments(connection, table, entry.comment or "", comments)
    connection.execute("detach previous")


def _owned(ledger: Ledger, but: set[str]) -> list[str]:
    return [*(record.table for record in ledger.records if record.table not in but), *meta.TABLES]
