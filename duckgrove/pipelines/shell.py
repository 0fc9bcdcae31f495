"""The interactive shell: Harlequin, on a connection that has the functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harlequin.adapter import HarlequinAdapter
from harlequin.app import Harlequin
from harlequin.autocomplete.completion import HarlequinCompletion
from harlequin.exception import HarlequinQueryError
from harlequin_duckdb.adapter import DuckDbConnection, DuckDbCursor

from duckgrove.pipelines.catalog import digest
from duckgrove.pipelines.query import Session
from duckgrove.udf.reference.listing import signatures
from duckgrove.udf.stopping import stop_flag

# Between Harlequin's tables and DuckDB's own functions.
_PRIORITY = 600


def run_shell(session: Session) -> int:
    """Take over the terminal until the user quits, and return an exit code."""
    shell = Harlequin(
        _Adapter(session), connection_hash=digest(session.path), no_download_tzdata=True
    )
    shell.run()
    return shell.return_code or 0


class _Adapter(HarlequinAdapter):
    IMPLEMENTS_CANCEL = True
    IMPLEMENTS_CATALOG_SEARCH = True
    IMPLEMENTS_VALIDATE_SQL = True

    def __init__(self, session: Session) -> None:
        self.session = session

    def connect(self) -> "_Connection":
        return _Connection(self.session)


class _Connection(DuckDbConnection):
    def __init__(self, session: Session) -> None:
        super().__init__(session.connection, "from grove_functions() lists the functions.")
        self.session = session

    def execute(self, query: str) -> DuckDbCursor | None:
        stop_flag()[0] = False
        with _explained(self.session):
            cursor = super().execute(query)
        return None if cursor is None else _Cursor(self, cursor.relation)

    def cancel(self) -> None:
        super().cancel()
        stop_flag()[0] = True  # DuckDB waits for a running UDF.

    def get_completions(self) -> list[HarlequinCompletion]:
        # Harlequin leaves out temporary macros, and would offer the UDFs behind them.
        usual = [each for each in super().get_completions() if not each.label.startswith("_grove_")]
        return usual + [
            HarlequinCompletion(name, "fn->T", name, _PRIORITY) for name in signatures()
        ]


class _Cursor(DuckDbCursor):
    conn: _Connection

    def fetchall(self) -> Any:
        with _explained(self.conn.session):
            return super().fetchall()


@contextmanager
def _explained(session: Session) -> Iterator[None]:
    try:
        yield
    except HarlequinQueryError as error:
        raise HarlequinQueryError(session.explain(error.__cause__ or error), "Error") from None
