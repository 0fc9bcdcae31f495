"""The functions in jupysql, which runs each statement on a new cursor."""

from typing import Any

from duckdb import DuckDBPyConnection

from duckgrove.udf.connection import register


class Grove:
    """Wraps a DuckDB connection for `%sql`, so that each of its cursors has the functions."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = register(connection)

    def cursor(self) -> DuckDBPyConnection:
        cursor = register(self._connection.cursor())
        # The notebook's data frames are several calls further up than DuckDB looks.
        cursor.execute("set python_scan_all_frames = true")
        return cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)
