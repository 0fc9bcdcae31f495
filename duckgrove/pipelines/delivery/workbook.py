"""An Excel workbook with a sheet for each table, in which no value is altered or run."""

import datetime
import math
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter
from rich.cells import cell_len
from xlsxwriter.exceptions import FileCreateError

from duckgrove.errors import GroveError
from duckgrove.pipelines.delivery.selection import Selection, Table
from duckgrove.udf.quoting import identifier

# Excel's limits.
_MOST_ROWS = 1_048_575
_MOST_LETTERS = 32_767
_NAME_LETTERS = 31
_DIGITS = 15
# Excel counts a 29 February 1900, so its earlier dates are a day out.
_FIRST_DAY = (1900, 3)
_CONTENTS = "Contents"
_NATIVE = re.compile(r"BOOLEAN|U?[A-Z]*INT|U?INTEGER|DOUBLE|DECIMAL\([\d,]+\)|DATE|TIME|TIMESTAMP")
_TIME_FORMATS = {"DATE": "yyyy-mm-dd", "TIME": "hh:mm:ss", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}


def write_workbook(selection: Selection, path: Path) -> None:
    """Write the tables, after a sheet that describes them."""
    counts = [selection.count(table) for table in selection.tables]
    for table, count in zip(selection.tables, counts, strict=True):
        if count > _MOST_ROWS:
            raise GroveError(
                f"{table.label} has {count:,} rows, and an Excel sheet holds {_MOST_ROWS:,}. "
                "Choose other tables with --select, or use --format parquet or csv."
            )
    names = _sheet_names(selection.tables)
    try:
        options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            headers = ["sheet", "table", "rows", "column", "description"]
            contents = _add_sheet(book, _CONTENTS, headers, [32, 40, 10, 28, 100])
            for row, cells in enumerate(_contents(selection, names, counts), 1):
                for column, cell in enumerate(cells):
                    _write_cell(contents, row, column, cell, None)
            for table, name in zip(selection.tables, names, strict=True):
                _write_table(book, selection, table, name)
    except FileCreateError as error:
        raise GroveError(f"Cannot write {path.name}: {error}") from None


def _contents(selection: Selection, names: list[str], counts: list[int]) -> list[list[Any]]:
    lines: list[list[Any]] = [["This is generated sample data."]] if selection.is_generated else []
    for table, name, count in zip(selection.tables, names, counts, strict=True):
        lines.append([name, table.label, count, None, table.comment])
        lines += [[None, table.label, None, each.name, each.comment] for each in table.columns]
    return lines


def _sheet_names(tables: list[Table]) -> list[str]:
    names, taken = [], {_CONTENTS.lower(), "history"}  # Excel keeps "History" for itself.
    for table in tables:
        stem = re.sub(r"[\x00-\x1f\[\]:*?/\\']", "_", table.name)
        name, copy = stem[:_NAME_LETTERS], 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem[: _NAME_LETTERS - len(str(copy)) - 1]}~{copy}"
        taken.add(name.lower())
        names.append(name)
    return names


def _add_sheet(book: Any, name: str, headers: list[str], widths: list[int]) -> Any:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, (header, width) in enumerate(zip(headers, widths, strict=True)):
        sheet.set_column(column, column, width)
        _write_cell(sheet, 0, column, header, bold)
    return sheet


def _write_table(book: Any, selection: Selection, table: Table, name: str) -> None:
    cells, styles = [], []
    for column, kind, _ in table.columns:
        # Through text, a FLOAT's 0.1 stays 0.1.
        cast = "::varchar::double" if kind == "FLOAT" else "::varchar"
        cells.append(identifier(column) + ("" if _NATIVE.fullmatch(kind) else cast))
        pattern = _TIME_FORMATS.get(kind)
        styles.append(book.add_format({"num_format": pattern}) if pattern else None)
    result = selection.connection.execute(f"select {', '.join(cells)} from {table.sql}")
    batch = result.fetchmany(10_000)
    headers = [column.name for column in table.columns]
    widths = [
        min(50, 4 + max(cell_len(str(cell)) for cell in column))
        for column in zip(headers, *batch[:200], strict=True)
    ]
    sheet, row = _add_sheet(book, name, headers, widths), 0
    while batch:
        for values in batch:
            row += 1
            for place, value in enumerate(values):
                if isinstance(value, str) and len(value) > _MOST_LETTERS:
                    raise GroveError(
                        f"{table.label}.{headers[place]} has a value of {len(value):,} characters, "
                        f"and an Excel cell holds {_MOST_LETTERS:,}. Use --format parquet or csv."
                    )
                _write_cell(sheet, row, place, value, styles[place])
        batch = result.fetchmany(10_000)
    sheet.autofilter(0, 0, row, len(headers) - 1)


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    """Write a value in its own type where Excel can hold it exactly, and otherwise as text."""
    match value:
        case None:
            pass
        case str() if value.startswith("<r>"):  # XlsxWriter would pass it on as XML.
            sheet.write_rich_string(row, column, "<", "r", value[2:])
        case str():
            sheet.write_string(row, column, value, style)
        case bool():
            sheet.write_boolean(row, column, value)
        case float() if math.isfinite(value):
            sheet.write_number(row, column, value)
        case int() if abs(value) < 10**_DIGITS:
            sheet.write_number(row, column, value)
        case Decimal() if len(f"{value:f}".replace(".", "").strip("-0")) <= _DIGITS:
            sheet.write_number(row, column, float(value))
        case datetime.time():
            sheet.write_datetime(row, column, value, style)
        case datetime.date() if (value.year, value.month) >= _FIRST_DAY:
            sheet.write_datetime(row, column, value, style)
        case _:
            sheet.write_string(row, column, str(value))
