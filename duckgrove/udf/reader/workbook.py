"""Excel and OpenDocument sheets as rows of text cells."""

import datetime
import posixpath
import re
import zipfile
import zlib
from dataclasses import dataclass
from itertools import count
from typing import IO, Any
from xml.etree import ElementTree

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.reader.files import File, check_unpacked_size
from duckgrove.udf.reader.layout import (
    SAMPLE_ROWS,
    Layout,
    Row,
    cell_kind,
    find_layout,
    first_rows,
    name_key,
)
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.tidy import Rejected

# A workbook is read into memory. A million rows of 50 columns stay within both limits.
MAX_CELLS = 60_000_000
MAX_WORKBOOK_BYTES = 4 * 2**30
_INDEX = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
# What follows a cell's column in an .xlsx file, if the cell has a value and not only a format.
_FILLED = rb'(\d+)"[^>/]*><[^/]'


@dataclass(frozen=True)
class Sheet:
    """A sheet's rows. `fractions` are the columns that hold true numbers with decimals."""

    name: str
    label: str
    rows: list[Row]
    fractions: set[int]
    hidden: bool


def read_tables(
    file: File, options: ReadOptions, rejected: list[Rejected]
) -> list[tuple[Sheet, Layout]]:
    """Return the sheets that hold the table, and add the others to `rejected`."""
    sheets = _read_sheets(file, options)
    tables = [sheet for sheet in sheets if not sheet.hidden]
    if not options.sheet:
        # A short sheet that starts like a table is more of that table.
        starts = [_first_cells(sheet) for sheet in tables if not _is_notes(sheet)]
        tables = [sheet for sheet in tables if _first_cells(sheet) in starts] or tables
    if not tables:
        raise GroveError(f"{file.label} is empty.")
    names = [sheet.name for sheet in tables]
    for sheet in sheets:
        if sheet.name not in names:
            reason = "a hidden sheet" if sheet.hidden else "a sheet of notes"
            rejected.append(Rejected(sheet.label, 1, reason, f"{len(sheet.rows)} rows"))
    line = options.header_row
    layouts = [
        find_layout(own.label, first_rows(own.label, own.rows, line), line) for own in tables
    ]
    headers = {frozenset(map(name_key, layout.header.filled)) for layout in layouts}
    if len(headers) > 1 and not options.sheet:
        raise GroveError(
            f"{file.label}: the sheets {', '.join(map(repr, names))} have different columns. "
            "Set the option `sheet` to the one or ones to read."
        )
    return list(zip(tables, layouts, strict=True))


def _is_notes(sheet: Sheet) -> bool:
    """Tell whether a sheet is a cover or a few remarks, and no table of values."""
    rows = [row.filled for row in sheet.rows[:SAMPLE_ROWS] if row.filled]
    widest = max(map(len, rows), default=0)
    has_values = any(cell_kind(cell) in ("date", "number") for row in rows for cell in row)
    return len(rows) < 30 and (widest == 1 or (widest == 2 and not has_values))


def _first_cells(sheet: Sheet) -> list[str]:
    return next(row.filled for row in sheet.rows if row.filled)


def _read_sheets(file: File, options: ReadOptions) -> list[Sheet]:
    """Return the sheets that the option `sheet` names, or else all that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    wanted = [options.sheet] if isinstance(options.sheet, str) else options.sheet
    try:
        if zipfile.is_zipfile(file.path):
            _check_archive(file, wanted)
        # As a stream, so that the content decides the format and a wrong extension does no harm.
        with file.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        hidden = {
            sheet.name: sheet.visible != SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        texts = []
        for name in wanted or hidden:
            if name not in hidden:
                raise GroveError(f"{file.label}: {unknown('sheet', name, hidden)}")
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            _check_reach(file, name, *(last + 1 for last in sheet.end or (0, 0)))
            rows, fractions = _as_text(_grid(sheet), options.decimal or ".")
            if any(row.filled for row in rows):
                texts.append((name, rows, fractions))
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        ElementTree.ParseError,
    ) as error:
        raise GroveError(f"{file.label} cannot be opened as a workbook: {error}.") from None
    return [
        Sheet(name, label, rows, fractions, hidden[name] and not wanted)
        for name, rows, fractions in texts
        for label in [f"{file.label}, sheet '{name}'" if len(texts) > 1 else file.label]
    ]


def _check_reach(file: File, name: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise GroveError(
            f"{file.label}: sheet '{name}' reaches row {rows:,} and column {columns:,}; the "
            f"limit is {MAX_CELLS:,} cells. Delete any stray cell, or save it as .csv."
        )


def _check_archive(file: File, wanted: list[str] | None) -> None:
    """Apply the limits before calamine, which ends the process if it cannot hold a sheet."""
    with zipfile.ZipFile(file.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_unpacked_size(file, size, MAX_WORKBOOK_BYTES)
        members = set(archive.namelist())
        if not members.issuperset(_INDEX):
            return
        book, links = (ElementTree.fromstring(archive.read(member)) for member in _INDEX)
        paths = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            name = sheet.get("name", "")
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if (member := paths.get(link, "")[1:]) in members and (not wanted or name in wanted):
                with archive.open(member) as xml:
                    _check_reach(file, name, *_reach(xml))


def _reach(xml: IO[bytes]) -> tuple[int, int]:
    """Return a sheet's last filled row, and its last filled column or else Z.

    The size that a sheet declares may count cells that have only a format, or be left at A1.
    """
    rows, letters, text = 0, {b"Z"}, b""
    while chunk := xml.read(2**20):
        text = text[-200:] + chunk
        letters |= {column for column, _ in re.findall(rb' r="([A-Z]{2,3})' + _FILLED, text)}
        if last := re.match(rb'(?s).* r="[A-Z]+' + _FILLED, text):
            rows = int(last[1])
    return rows, max(
        sum((own - 64) * 26**n for n, own in enumerate(word[::-1])) for word in letters
    )


def _grid(sheet: Any) -> list[list[Any]]:
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top >= len(grid) or left >= len(grid[top]):
            continue
        # A label merged downwards belongs to each of its rows. An amount would be counted twice.
        if not isinstance(label := grid[top][left], int | float):
            for cells in grid[top + 1 : bottom + 1]:
                cells[left] = label
    return grid


def _as_text(grid: list[list[Any]], mark: str) -> tuple[list[Row], set[int]]:
    fractions: set[int] = set()

    def text(column: int, cell: object) -> str:
        if isinstance(cell, float):
            if cell.is_integer() and abs(cell) < 1e15:
                return str(int(cell))
            fractions.add(column)
            # Excel keeps 15 digits; the rest is binary noise.
            return f"{cell:.15g}".replace(".", mark)
        if isinstance(cell, datetime.timedelta):
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        return str(cell).replace("\r\n", "\n").replace("\r", "\n")

    rows = [
        Row(line, [] if cells.count("") == len(cells) else list(map(text, count(), cells)))
        for line, cells in enumerate(grid, 1)
    ]
    return rows, fractions
