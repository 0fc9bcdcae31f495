"""Where the table starts among a file's rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

from duckgrove.errors import GroveError
from duckgrove.udf.reader.spellings import MISSING

SAMPLE_ROWS = 200
MAX_COLUMNS = 5_000
_MAX_TITLE_ROWS = 40
# Rough on purpose: these tell headers and labels from data. Values are parsed in SQL.
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}(?!\d).*|\d\d?:\d\d.*")
_NUMBER = re.compile(r"(?:\W|[A-Z]{3} ){0,3}\d[\d\W]*(?:[eE][-+]\d+|元|(?<= )[A-Z]{3})?")
_UNIT = re.compile(r"\D{1,12}")
_MISSING = re.compile(MISSING)


class Row(NamedTuple):
    """The cells that start on a line, counted from 1, and why they could not be cut, if so."""

    line: int
    cells: list[str]
    fault: str = ""

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank. Old exports end in a Ctrl-Z, which is blank too."""
        return [text for cell in self.cells if (text := cell.strip().strip("\x1a\0"))]


@dataclass(frozen=True)
class Layout:
    """A table's header, and the kinds of cell (see `cell_kind`) in each column's first rows."""

    header: Row
    names: list[str]
    kinds: list[Counter[str]]
    units: Row | None = None

    def is_named(self, column: int) -> bool:
        """Tell whether the file gives this column a header."""
        return any(cell.strip() for cell in self.header.cells[column : column + 1])

    def usual_kind(self, column: int) -> str:
        """Return the kind of most of the column's first cells that are not blank."""
        counts = self.kinds[column]
        return max(sorted(counts.keys() - {"blank"}), key=counts.__getitem__, default="blank")


def cell_kind(cell: str) -> str:
    """Say whether a cell looks 'blank', or like a 'date', a 'number' or 'text'."""
    cell = cell.strip()
    if not cell or _MISSING.fullmatch(cell):
        return "blank"
    if _DATE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def name_key(name: str) -> str:
    """Return what two spellings of one header have in common."""
    return "".join(name.casefold().split())


def first_rows(label: str, rows: Iterable[Row], header_row: int | None) -> list[Row]:
    """Return the rows that show the layout. Blank columns past the limit, as Excel leaves, are cut."""
    start = list(islice(rows, SAMPLE_ROWS + (header_row or 0)))
    for n, (line, cells, fault) in enumerate(start):
        if len(cells) > MAX_COLUMNS:
            if "".join(cells[MAX_COLUMNS:]).strip():
                raise GroveError(
                    f"{label} has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}."
                )
            start[n] = Row(line, cells[:MAX_COLUMNS], fault)
    return start


def find_layout(label: str, start: Sequence[Row], header_row: int | None) -> Layout:
    """Find the header among a file's first rows, unless `header_row` gives its line."""
    rows = [row for row in start if row.filled]
    if not rows:
        raise GroveError(f"{label} is empty.")
    if header_row is None:
        header = _find_header(label, rows)
    elif header_row == 0:
        header = Row(0, [""] * _usual_length(rows))
    elif (given := next((row for row in rows if row.line == header_row), None)) is not None:
        header = given
    else:
        raise GroveError(f"{label}: `header_row` is {header_row}, but that line is empty.")
    if header.fault:
        raise GroveError(f"{label}, line {header.line}: {header.fault} in the header.")
    body = [row for row in rows if row.line > header.line]
    named = max((n for n, cell in enumerate(header.cells, 1) if cell.strip()), default=0)
    width = max(named, min(len(header.cells), _usual_length(body)))
    kinds = [
        Counter(cell_kind(row.cells[column]) for row in body if column < len(row.cells))
        for column in range(width)
    ]
    layout = Layout(header, _names(header.cells[:width]), kinds)
    return replace(layout, units=body[0]) if body and _holds_units(body[0], layout) else layout


def _holds_units(row: Row, layout: Layout) -> bool:
    """Tell whether the row under the header has only such things as kg and $, above numbers."""
    if not layout.header.line or not 1 < len(row.cells) == len(layout.names):
        return False
    usual = [layout.usual_kind(column) for column in range(len(row.cells))]
    is_telling = "date" in usual or "text" in usual or "text" in map(cell_kind, row.cells)
    return (
        is_telling
        and not _has_values(row)
        and all(
            cell.strip() in ("", "-") or (kind in ("number", "date") and _UNIT.fullmatch(cell))
            for cell, kind in zip(row.cells, usual, strict=True)
        )
    )


def _usual_length(rows: Sequence[Row]) -> int:
    lengths = Counter(len(row.cells) for row in rows)
    return max(lengths, key=lambda length: (lengths[length], length), default=0)


def _has_values(row: Row) -> bool:
    return any(cell_kind(cell) in ("date", "number") for cell in row.cells)


def _breadth(row: Row) -> int:
    """Count the filled cells, and the blank corner that pandas and R leave above row names."""
    return len(row.filled) + (not row.cells[0].strip() and all(row.cells[1:2]))


def _find_header(label: str, rows: Sequence[Row]) -> Row:
    # The second widest, so that one row with stray separators does not set the bar.
    breadths = list(map(_breadth, rows))
    bar = sorted(breadths)[-2 if len(rows) > 2 else -1]
    wide = [
        row
        for row, breadth in zip(rows, breadths, strict=True)
        if 2 * breadth > bar or (row.fault and row is rows[0])
    ]
    header = wide[0]
    for above, (row, below) in zip(wide[:_MAX_TITLE_ROWS], pairwise(wide[1:]), strict=False):
        if not _has_values(row) and _has_values(below):
            # Labels above values: the header, if all that came before was a preamble.
            stands_apart = above is header and row.line > header.line + 1 + _breaks(header)
            is_preamble = _has_values(header) or stands_apart
            if _breadth(row) + is_preamble > _breadth(header):
                header = row
        if not _has_values(header) and _has_values(row) and _breadth(header) >= bar:
            break
    below_header = next((row for row in wide if row.line > header.line), None)
    if below_header is not None and _is_like(header, below_header):
        raise GroveError(
            f"{label}, line {header.line}: '{', '.join(header.filled)[:80]}' looks like data, not "
            "headers. Set the option `header_row` to the headers' line, or to 0 if there are none."
        )
    return header


def _breaks(row: Row) -> int:
    return sum(cell.count("\n") for cell in row.cells)


def _is_like(header: Row, row: Row) -> bool:
    """Tell whether a would-be header is one more row of data. Years and 1, 2, 3 head columns."""
    pairs = [(a, cell_kind(a), cell_kind(b)) for a, b in zip(header.cells, row.cells, strict=False)]
    above_values = [pair for pair in pairs if pair[1] != "blank" and pair[2] in ("date", "number")]
    alike = [cell.strip() for cell, own, below in above_values if own == below]
    if 2 * len(alike) <= len(above_values):
        return False
    if len(alike) > 1 and all(cell.isdecimal() and len(cell) < 5 for cell in alike):
        return any(int(b) != int(a) + 1 for a, b in pairwise(alike))
    return any(not re.fullmatch(r"(19|20)\d\d([-/]\d\d?)?", cell) for cell in alike)


def _names(cells: Sequence[str]) -> list[str]:
    """Return headers on one line, with blank ones numbered and repeated ones told apart."""
    given = [re.sub(r"\s*[\n\0]\s*", " ", cell.replace("\ufeff", "")).strip() for cell in cells]
    reserved = set(map(name_key, given))
    names: dict[str, str] = {}
    for position, own in enumerate(given, 1):
        name = stem = own or f"column{position}"
        copy = 1
        while name_key(name) in names or (name != own and name_key(name) in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name_key(name)] = name
    return list(names.values())
