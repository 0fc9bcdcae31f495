"""Running a user's query on the warehouse."""

import csv
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import duckdb

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.interrupts import run_interruptibly
from duckgrove.pipelines.project import require_project
from duckgrove.pipelines.warehouse import FAILED_CHECKS_FILE, WAREHOUSE_FILE, open_database
from duckgrove.udf.connection import register

_ROWS_SHOWN = 40


def run_query(
    folder: Path, sql: str, out: TextIO, *, write: bool, failed: bool, as_csv: bool
) -> None:
    """Run statements on the warehouse, or on a failed build's checks, and print the last's rows."""
    path = (folder / WAREHOUSE_FILE).resolve()
    if failed:
        path = path.with_name(FAILED_CHECKS_FILE)
        if not path.exists():
            raise GroveError(f"No failed checks are kept in {folder}.")
    if write:
        require_project(folder)
    is_unbuilt = not write and not path.exists()
    with explained_faults(path), ExitStack() as stack:
        if is_unbuilt:
            # Queries over files need no warehouse. An empty file, unlike memory, can be read-only.
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / WAREHOUSE_FILE
            open_database(path, read_only=False).close()
        connection = register(stack.enter_context(open_database(path, read_only=not write)))
        try:
            run_interruptibly(connection, lambda: _print(connection.sql(sql), out, as_csv))
        except duckdb.Error as error:
            message = plain_message(error)
            if "read-only mode" in message:
                message = "The warehouse is open read-only. To change it, add --write."
            elif is_unbuilt and message.startswith("Catalog Error"):
                message += f"\nThere is no warehouse in {folder} yet. Run build first."
            raise GroveError(message) from None


def _print(rows: duckdb.DuckDBPyRelation | None, out: TextIO, as_csv: bool) -> None:
    if rows is not None:
        (_print_csv if as_csv else _print_table)(rows, out)


def _print_table(rows: duckdb.DuckDBPyRelation, out: TextIO) -> None:
    # A pipe has no width, so nothing need be hidden from it.
    limits: dict[str, Any] = {} if out.isatty() else {"max_width": 100_000, "max_col_width": 10_000}
    with redirect_stdout(out):
        rows.show(max_rows=_ROWS_SHOWN, **limits)


def _print_csv(rows: duckdb.DuckDBPyRelation, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_as_text, rows.columns))
    is_text = [kind.id in ("varchar", "enum") for kind in rows.types]
    cells = rows.project(", ".join(f"#{n + 1}::varchar" for n in range(len(is_text))))
    for batch in cells.to_arrow_reader():
        columns = [column.to_pylist() for column in batch.columns]
        safe = (map(_as_text, c) if text else c for c, text in zip(columns, is_text, strict=True))
        writer.writerows(zip(*safe, strict=True))


def _as_text(cell: str | None) -> str | None:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if cell and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
