"""The `meta` schema: the record of each build."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from duckgrove.pipelines.catalog import set_comments
from duckgrove.udf.quoting import literal

# Raise it when an older duckgrove would misread these tables.
FORMAT_VERSION = 1

_BUILD = ("build_id", "integer", "The build, counted from 1.")
_TABLE = ("table_name", "varchar", "The table, as schema.name.")
_ROWS = ("row_count", "bigint", "Rows in the table.")
_TABLES: dict[str, tuple[str, *tuple[tuple[str, str, str], ...]]] = {
    "builds": (
        "One row per build that changed the warehouse.",
        _BUILD,
        ("started_at", "timestamp", "When it began, in UTC."),
        ("finished_at", "timestamp", "When it ended, in UTC."),
        ("is_generated", "boolean", "Whether the data is the generated sample."),
        ("data_origin", "varchar", "'generated sample' or 'project files'."),
        ("selection", "varchar", "What --select named; NULL for a whole build."),
        ("duckgrove_version", "varchar", "The version that ran."),
        ("format_version", "integer", "The layout of this schema."),
    ),
    "tables": (
        "One row per table that the build owns. Every other table is the user's.",
        _TABLE,
        _BUILD,
        _ROWS,
        ("origin", "varchar", "The file that it was made from."),
        ("state", "varchar", "JSON by which the next build tells whether it is up to date."),
    ),
    "source_files": (
        "One row per file and build that loaded it.",
        _BUILD,
        _TABLE,
        ("path", "varchar", "The file."),
        ("bytes", "bigint", "Its size."),
        ("sha256", "varchar", "The hash of its contents."),
        ("row_count", "bigint", "Rows in the table, which the files of a folder share."),
    ),
    "rejected_rows": (
        "One row per line that a build left out of a raw table.",
        _BUILD,
        _TABLE,
        ("path", "varchar", "The file."),
        ("line", "bigint", "The line's number."),
        ("reason", "varchar", "Why it was left out."),
        ("text", "varchar", "The line."),
    ),
    "checks": (
        "One row per build and check.",
        _BUILD,
        ("table_name", "varchar", "The table that holds the failing rows."),
        ("severity", "varchar", "'warn' or 'fail'."),
        ("message", "varchar", "What a failing row means."),
        ("failing_rows", "bigint", "How many rows failed."),
    ),
    "applications": (
        "One row per build and application.",
        _BUILD,
        ("application", "varchar", "Its name."),
        ("as_of", "date", "The day that counted as now."),
        ("settings", "varchar", "Its settings, as JSON."),
    ),
    "timings": (
        "One row per build and table that it made.",
        _BUILD,
        _TABLE,
        _ROWS,
        ("seconds", "double", "How long it took."),
        ("reason", "varchar", "Why it was made again."),
    ),
}
TABLES = tuple(f"meta.{name}" for name in _TABLES)


class Build(NamedTuple):
    """The columns of meta.builds that tell one build from another."""

    build_id: int
    finished_at: datetime
    is_generated: bool


def create(connection: DuckDBPyConnection, table: str) -> None:
    """Create one of `TABLES`, empty."""
    comment, *columns = _TABLES[table.removeprefix("meta.")]
    definitions = ", ".join(f'"{column}" {kind}' for column, kind, _ in columns)
    connection.execute(f"create schema if not exists meta; create table {table} ({definitions})")
    set_comments(connection, table, comment, {name: text for name, _, text in columns})


def append(connection: DuckDBPyConnection, table: str, rows: Iterable[Sequence[object]]) -> None:
    """Add rows to one of the schema's tables."""
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    if values:
        connection.execute(f"insert into meta.{table} values {values}")
