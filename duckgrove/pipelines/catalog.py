"""What the warehouse holds, as DuckDB's catalogue tells it."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from duckgrove.udf.quoting import identifier, literal

PUBLISHED_LAYERS = ("marts", "results")


@dataclass(frozen=True)
class CatalogEntry:
    """A table, view or macro, as `schema.name`. Views and macros have a `definition`."""

    name: str
    comment: str | None
    definition: str | None


def list_relations(connection: DuckDBPyConnection) -> dict[str, CatalogEntry]:
    """Return the tables and views, by their names in lower case."""
    rows = connection.execute(
        """select schema_name || '.' || table_name, comment, null from duckdb_tables()
        where database_name = 'warehouse'
        union all
        select schema_name || '.' || view_name, comment, sql from duckdb_views()
        where database_name = 'warehouse' and not internal"""
    ).fetchall()
    return {row[0].lower(): CatalogEntry(*row) for row in rows}


def list_macros(connection: DuckDBPyConnection) -> list[CatalogEntry]:
    """Return the macros stored in the warehouse."""
    rows = connection.execute(
        """select schema_name || '.' || function_name as name, null,
            list_sort(list(parameters::varchar || macro_definition))::varchar
        from duckdb_functions() where database_name = 'warehouse' and not internal group by name"""
    ).fetchall()
    return [CatalogEntry(*row) for row in rows]


def sql_name(table: str) -> str:
    """Write `schema.name` as SQL, quoting only what needs it."""
    return ".".join(
        part if re.fullmatch(r"[a-z_][a-z0-9_]*", part) else identifier(part)
        for part in table.split(".", 1)
    )


def column_types(connection: DuckDBPyConnection, relation: str) -> dict[str, str]:
    """Return the type of each column of a relation, which is given as SQL."""
    return {row[0]: row[1] for row in connection.execute(f"describe from {relation}").fetchall()}


def column_comments(connection: DuckDBPyConnection, tables: list[str]) -> dict[str, str]:
    """Return the comments on these tables' columns. Of two with one name, the first wins."""
    rows = connection.execute(
        f"""select column_name, comment from duckdb_columns()
        where database_name = 'warehouse' and comment is not null
            and list_contains({literal(tables)}, schema_name || '.' || table_name)
        order by list_position({literal(tables)}, schema_name || '.' || table_name) desc"""
    ).fetchall()
    return dict(rows)


def set_comments(
    connection: DuckDBPyConnection, table: str, comment: str, columns: Mapping[str, str]
) -> None:
    """Comment on a table and its columns."""
    name = sql_name(table)
    statements = [f"comment on table {name} is {literal(comment)}"] + [
        f"comment on column {name}.{identifier(column)} is {literal(text)}"
        for column, text in columns.items()
    ]
    connection.execute(f"begin; {'; '.join(statements)}; commit")


def is_nested(sql_type: str) -> bool:
    """Whether a type is a list, array, struct, map or union."""
    return sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP", "UNION", "TUPLE"))


def measure(connection: DuckDBPyConnection, table: str) -> tuple[int, str]:
    """Return a table's row count, and a digest of its columns and rows in any order."""
    types = column_types(connection, sql_name(table))
    # The outer hash keeps values that swap rows from cancelling out in the sum.
    rows, total = connection.execute(
        f"""select count(*), sum(hash(hash({", ".join(map(identifier, types))})))
        from {sql_name(table)}"""
    ).fetchall()[0]
    return rows, digest(types, rows, total)


def digest(*parts: object) -> str:
    """Return a short hash of plain values."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:20]
