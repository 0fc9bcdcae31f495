"""A connection to PostgreSQL, and DuckDB's types as it spells them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from duckgrove.errors import GroveError
from duckgrove.pipelines.catalog import is_nested

_NAME_BYTES = 63
# ADBC sends binary values, so each must be cast to just the type of its column. The names are as
# `format_type` writes them.
_TYPES = (
    ("BOOLEAN", "boolean", "{}"),
    ("U?TINYINT|SMALLINT", "smallint", "{}::smallint"),
    ("USMALLINT|INTEGER", "integer", "{}::integer"),
    ("UINTEGER|BIGINT", "bigint", "{}::bigint"),
    ("UBIGINT|U?HUGEINT", "numeric(38,0)", "{}::decimal(38, 0)"),
    ("FLOAT", "real", "{}"),
    ("DOUBLE", "double precision", "{}"),
    (r"DECIMAL(\(\d+,\d+\))", r"numeric\1", "{}"),
    ("DATE", "date", "{}"),
    ("TIME", "time without time zone", "{}"),
    ("TIMESTAMP(_N?M?S)?", "timestamp without time zone", "{}::timestamp"),
    ("TIMESTAMP WITH TIME ZONE", "timestamp with time zone", "{}"),
    ("INTERVAL", "interval", "{}"),
    ("BLOB", "bytea", "{}"),
    ("UUID", "uuid", "unhex(replace({}::varchar, '-', ''))"),
)


class Server:
    """One open transaction."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def run(self, *statements: str) -> None:
        with self._connection.cursor() as cursor:
            # `execute` takes one statement, and `executescript` would commit first.
            cursor.adbc_statement.set_sql_query(";\n".join(statements))
            cursor.adbc_statement.execute_update()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetchall()

    def append(self, schema: str, table: str, rows: Any) -> None:
        """Copy a stream of Arrow batches into a table."""
        place: dict[str, Any]
        place = {"temporary": True} if schema == "pg_temp" else {"db_schema_name": schema}
        with self._connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows, mode="append", **place)


@contextmanager
def transaction(url: str) -> Iterator[Server]:
    """Commit at the end, or change nothing. libpq finds the password, so no message can hold it."""
    if not url.startswith(("postgresql://", "postgres://")):
        raise GroveError("Give the database as postgresql://USER@HOST:PORT/DATABASE.")
    if re.search(r"://[^/]*:.*@|password=", url, re.IGNORECASE):
        raise GroveError("Leave the password out of the URL, and set PGPASSWORD to it instead.")
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise GroveError(
            'publish needs the postgres extra. In duckgrove\'s folder: pip install ".[postgres]"'
        ) from None
    os.environ.setdefault("PGCONNECT_TIMEOUT", "15")
    try:
        with dbapi.connect(url) as connection:
            server = Server(connection)
            server.run(
                # A publish that waited for another must see that one's rows, to delete them.
                "set transaction isolation level read committed",
                "set local client_encoding = 'UTF8'",
                "set local client_min_messages = warning",
                "set local standard_conforming_strings = on",
                "set local lock_timeout = '60s'",
            )
            yield server
            connection.commit()
    except dbapi.Error as error:
        raise GroveError(f"Nothing was published. {server_message(error)}") from None


def server_message(error: BaseException) -> str:
    """Return the server's own words, without the driver's prefixes and the SQL."""
    message = re.split(r"\s*(?:Query was:|CONTEXT:|HINT:|\. SQLSTATE:)", str(error))[0]
    return re.sub(r"^.*?ERROR: +|^\w+: (\[libpq\] )?", "", message, count=1).strip()


def translate(kind: str) -> tuple[str, str]:
    """Return PostgreSQL's type for DuckDB's, and a template for the SQL that casts to it."""
    if is_nested(kind):
        return "json", "to_json({})::varchar"
    for pattern, spelling, cast in _TYPES:
        if found := re.fullmatch(pattern, kind):
            return found.expand(spelling), cast
    return "text", "{}::varchar"


def shortened(name: str) -> str:
    """Cut a name as PostgreSQL would."""
    return name.encode()[:_NAME_BYTES].decode(errors="ignore")
