"""Which tables leave the warehouse. Only marts and results do, unless the user names others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

import duckgrove
from duckgrove.errors import GroveError, unknown
from duckgrove.pipelines.catalog import PUBLISHED_LAYERS
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.outcome import counted
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE, open_database
from duckgrove.udf.quoting import identifier


class Column(NamedTuple):
    name: str
    kind: str
    comment: str | None


@dataclass(frozen=True)
class Table:
    """A table or view of the warehouse."""

    schema: str
    name: str
    comment: str | None
    is_view: bool
    columns: list[Column]

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


@dataclass(frozen=True)
class Selection:
    """Tables, and a read-only connection that sees them all as one build left them."""

    connection: DuckDBPyConnection
    tables: list[Table]
    is_generated: bool

    def count(self, table: Table) -> int:
        return self.connection.execute(f"select count(*) from {table.sql}").fetchall()[0][0]

    def summary(self, verb: str, place: object) -> str:
        """Say what was copied, and where to."""
        origin = " of generated sample data" if self.is_generated else ""
        return f"{verb} {counted(len(self.tables), 'table')}{origin} to {place}"


@contextmanager
def open_selection(folder: Path, names: Sequence[str]) -> Iterator[Selection]:
    """Choose tables by schema, by `schema.name`, or by the bare name of a mart or result."""
    path = (folder / WAREHOUSE_FILE).resolve()
    if not path.exists():
        raise GroveError(f"There is no warehouse in {folder} yet. Run build first.")
    with explained_faults(path), open_database(path, read_only=True) as connection:
        tables = _list_tables(connection)
        chosen = _choose(tables, names)
        if any(table.is_view for table in chosen):
            duckgrove.register(connection)
        is_generated = False
        if any(table.label == "meta.builds" for table in tables):
            latest = connection.sql("select arg_max(is_generated, build_id) from meta.builds")
            is_generated = latest.fetchall() == [(True,)]
        yield Selection(connection, chosen, is_generated)


def _choose(tables: list[Table], names: Sequence[str]) -> list[Table]:
    public = [table for table in tables if table.schema.lower() in PUBLISHED_LAYERS]
    if not names:
        if not public:
            raise GroveError("The warehouse has no marts or results. Name tables with --select.")
        return public
    meanings: dict[str, list[Table]] = {}
    for table in tables:
        for spelling in (table.label, table.schema, f"{table.schema}.*"):
            meanings.setdefault(spelling.lower(), []).append(table)
    # A mart named `sources` must not bring the schema of that name with it.
    for name in (table.name.lower() for table in public):
        meanings[name] = [table for table in public if table.name.lower() == name]
    for name in names:
        if name.lower() not in meanings:
            raise unknown("table", name, meanings)
    return list({table.sql: table for name in names for table in meanings[name.lower()]}.values())


def _list_tables(connection: DuckDBPyConnection) -> list[Table]:
    rows = connection.execute(
        """with relations as (
            select table_oid, comment, false as is_view from duckdb_tables()
            union all
            select view_oid, comment, true from duckdb_views() where not internal
        )
        select schema_name, table_name, relations.comment, is_view,
            list([column_name, data_type, columns.comment] order by column_index)
        from duckdb_columns() as columns join relations using (table_oid)
        where database_name = 'warehouse'
        group by all order by schema_name, table_name"""
    ).fetchall()
    return [
        Table(schema, name, comment, is_view, [Column(*column) for column in columns])
        for schema, name, comment, is_view, columns in rows
    ]
