"""Rows as text: a table, CSV, JSON or Markdown."""

import csv
import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from duckdb import DuckDBPyRelation
from rich.cells import cell_len

from duckgrove.udf.quoting import literal

_ROWS_SHOWN = 40
# A spreadsheet runs a cell that starts like this as a formula.
_FORMULA = r"^([=+\-@\t\r])"
_MARKUP = re.compile(r"[\\|*`\[~]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|\b_|_\b")
_NUMBER = re.compile(r"u?(tiny|small|big|huge)int|u?integer|float|double|decimal")


def write_table(rows: DuckDBPyRelation, out: TextIO) -> None:
    """Draw the first and last rows in a box."""
    # A pipe has no width, so no column need be hidden from it.
    limits: dict[str, Any] = {} if out.isatty() else {"max_width": 100_000, "max_col_width": 10_000}
    with redirect_stdout(out):
        rows.show(max_rows=_ROWS_SHOWN, **limits)


def write_csv(rows: DuckDBPyRelation, out: TextIO) -> None:
    """Write every row. Text that a spreadsheet would run gets a leading apostrophe."""
    cells = (
        rf"regexp_replace(#{n}::varchar, {literal(_FORMULA)}, '''\1')"
        if kind.id in ("varchar", "enum", "blob", "variant", "union")
        else f"#{n}"
        for n, kind in enumerate(rows.types, 1)
    )
    with tempfile.TemporaryDirectory() as folder:
        body = Path(folder) / "rows.csv"
        rows.project(", ".join(cells)).write_csv(str(body), header=False)
        header = (re.sub(_FORMULA, r"'\1", name) for name in rows.columns)
        csv.writer(out, lineterminator="\n").writerow(header)
        with body.open(encoding="utf-8", newline="") as text:
            shutil.copyfileobj(text, out)


def write_json(rows: DuckDBPyRelation, out: TextIO) -> None:
    """Write one array, with an object on each line. Decimals keep all their digits."""
    # Projecting numbers any names that repeat.
    keys = [json.dumps(name, ensure_ascii=False) for name in rows.project("*").columns]
    before = "[\n"
    for row in _text_rows(rows, "to_json({})::varchar"):
        fields = (f"{key}: {_json_value(cell)}" for key, cell in zip(keys, row, strict=True))
        out.write(f"{before}{{{', '.join(fields)}}}")
        before = ",\n"
    out.write("[]\n" if before == "[\n" else "\n]\n")


def write_markdown(rows: DuckDBPyRelation, out: TextIO) -> None:
    """Write every row, in columns that line up where a Chinese character takes two cells."""
    lines = [list(map(_markdown, row)) for row in (rows.columns, *_text_rows(rows, "{}::varchar"))]
    columns = []
    for kind, cells in zip(rows.types, zip(*lines, strict=True), strict=True):
        width, is_number = max(3, *map(cell_len, cells)), _NUMBER.fullmatch(kind.id)
        pad = str.rjust if is_number else str.ljust
        column = [pad(cell, width - cell_len(cell) + len(cell)) for cell in cells]
        column.insert(1, (":" if is_number else "").rjust(width, "-"))
        columns.append(column)
    out.writelines(f"| {' | '.join(line)} |\n" for line in zip(*columns, strict=True))


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json, "markdown": write_markdown}


def _text_rows(rows: DuckDBPyRelation, cast: str) -> Iterator[Sequence[str | None]]:
    cells = rows.project(", ".join(cast.format(f"#{n + 1}") for n in range(len(rows.columns))))
    for batch in cells.to_arrow_reader():
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _json_value(cell: str | None) -> str:
    if cell and ("NaN" in cell or "Infinity" in cell):  # DuckDB writes them, but JSON has neither.
        return json.dumps(json.loads(cell, parse_constant=lambda _: None), ensure_ascii=False)
    return cell or "null"


def _markdown(cell: str | None) -> str:
    return "<br>".join(_MARKUP.sub(r"\\\g<0>", cell or "").expandtabs(1).splitlines())
