"""Excel and OpenDocument sheets as rows of text cells."""

import datetime
import zipfile
from dataclasses import dataclass
from itertools import count
from typing import Any

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.reader.files import File, check_unpacked_size
from duckgrove.udf.reader.layout import Row
from duckgrove.udf.reader.options import ReadOptions

# A workbook is read into memory. A million rows of 50 columns stay within both limits.
MAX_CELLS = 60_000_000
MAX_WORKBOOK_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Sheet:
    """A sheet's rows. `fractions` are the columns that hold true numbers with decimals."""

    name: str
    rows: list[Row]
    fractions: set[int]
    hidden: bool


def read_sheets(file: File, options: ReadOptions) -> list[Sheet]:
    """Return the sheets that the option `sheet` names, or else all that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    wanted = [options.sheet] if isinstance(options.sheet, str) else options.sheet
    try:
        if zipfile.is_zipfile(file.path):
            with zipfile.ZipFile(file.path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_unpacked_size(file, size, MAX_WORKBOOK_BYTES)
        # As a stream, so that the content decides the format and a wrong extension does no harm.
        with file.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        hidden = {
            sheet.name: sheet.visible != SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        sheets = []
        for name in wanted or hidden:
            if name not in hidden:
                raise GroveError(f"{file.label}: {unknown('sheet', name, hidden)}")
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            rows, columns = (last + 1 for last in sheet.end or (0, 0))
            if rows * columns > MAX_CELLS:
                raise GroveError(
                    f"{file.label}: sheet '{name}' reaches row {rows:,} and column {columns:,}; the "
                    f"limit is {MAX_CELLS:,} cells. Delete any stray cell, or save it as .csv."
                )
            grid = _grid(sheet)
            sheets.append(_as_text(name, grid, options.decimal or ".", hidden[name] and not wanted))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise GroveError(f"{file.label} cannot be opened as a workbook: {error}.") from None
    return [sheet for sheet in sheets if any(row.filled for row in sheet.rows)]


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


def _as_text(name: str, grid: list[list[Any]], mark: str, hidden: bool) -> Sheet:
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
    return Sheet(name, rows, fractions, hidden)
