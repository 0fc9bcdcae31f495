"""The dbt-duckdb plugin. In a profile: `plugins: [{module: duckgrove.dbt}]`."""

from threading import Lock

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

from duckgrove.udf.connection import register

# dbt's threads open cursors at once, and the UDFs belong to the database that they share.
_registering = Lock()


class Plugin(BasePlugin):  # type: ignore[misc]
    """Gives each of dbt's cursors the functions, since none sees another's temporary macros."""

    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        # The connection outlives its cursors, so it must be the one that holds the UDFs.
        self.configure_cursor(conn)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        with _registering:
            register(cursor)
