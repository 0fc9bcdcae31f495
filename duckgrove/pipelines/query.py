"""Running a user's SQL on the warehouse."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import duckdb

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.formats import WRITERS
from duckgrove.pipelines.interrupts import run_interruptibly
from duckgrove.pipelines.warehouse import (
    FAILED_CHECKS_FILE,
    WAREHOUSE_FILE,
    open_database,
    require_project,
)
from duckgrove.udf.connection import register

# What DuckDB answers to a statement that has no rows of its own.
_RECEIPTS = (["Count"], ["Success"])


@dataclass(frozen=True)
class Session:
    """A connection, with the functions, to the file at `path`."""

    connection: duckdb.DuckDBPyConnection
    path: Path
    is_unbuilt: bool

    def explain(self, error: BaseException) -> str:
        """Return a query's error as one message, with the way out where it is known."""
        message = plain_message(error)
        if "read-only mode" in message:
            return "The warehouse is open read-only. To change it, add --write."
        if self.is_unbuilt and message.startswith("Catalog Error"):
            message += f"\nThere is no warehouse in {self.path.parent} yet. Run build first."
        return message


@contextmanager
def open_session(folder: Path, *, write: bool, failed: bool) -> Iterator[Session]:
    """Open the warehouse, or the checks of a failed build."""
    path = (folder / WAREHOUSE_FILE).resolve()
    if failed:
        path = path.with_name(FAILED_CHECKS_FILE)
        if not path.exists():
            raise GroveError(f"No failed checks are kept in {folder}.")
    if write:
        require_project(folder)
    is_unbuilt = not write and not path.exists()
    with explained_faults(path), ExitStack() as stack:
        file = path
        if is_unbuilt:
            # Queries over files need no warehouse. An empty file, unlike memory, can be read-only.
            file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / WAREHOUSE_FILE
            open_database(file, read_only=False).close()
        connection = register(stack.enter_context(open_database(file, read_only=not write)))
        yield Session(connection, path, is_unbuilt)


def run_script(session: Session, sql: str, out: TextIO, form: str) -> None:
    """Run statements until one fails, and print the rows of each in one of `WRITERS`' forms."""
    run_interruptibly(session.connection, lambda: _run(session, sql, out, form))


def _run(session: Session, sql: str, out: TextIO, form: str) -> None:
    statements = session.connection.extract_statements(sql)
    if not statements:
        raise GroveError("There is no SQL to run. Give a query, -f FILE or a script on stdin.")
    gap = ""
    for number, statement in enumerate(statements, 1):
        try:
            rows = session.connection.sql(_bare(statement.query))
            if rows is None or (statement.type.name != "SELECT" and rows.columns in _RECEIPTS):
                continue
            out.write(gap)
            if statement.type.name == "EXPLAIN" and form == "table":
                out.writelines(f"{plan}\n" for _, plan in rows.fetchall())
            else:
                WRITERS[form](rows, out)
            gap = "\n"
        except duckdb.Error as error:
            place = f"Statement {number} of {len(statements)}: " if len(statements) > 1 else ""
            raise GroveError(place + session.explain(error)) from None


def _bare(statement: str) -> str:
    """Blank out the semicolons, since `sql()` stumbles on one that a comment follows."""
    text = bytearray(statement.encode())
    for start, _ in duckdb.tokenize(statement):
        if text[start : start + 1] == b";":
            text[start] = ord(" ")
    return text.decode().strip()
