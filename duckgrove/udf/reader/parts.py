"""Each file or sheet as SQL that gives its cells as text, with a profile of every column."""

import glob
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import duckdb

from duckgrove.errors import GroveError
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader import delimited
from duckgrove.udf.reader.delimited import MAX_CELL_CHARACTERS, MAX_LINE_BYTES
from duckgrove.udf.reader.files import File, scratch_file
from duckgrove.udf.reader.layout import (
    SAMPLE_ROWS,
    Layout,
    Row,
    cell_kind,
    find_layout,
    name_key,
    within_limit,
)
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.plain import is_plain
from duckgrove.udf.reader.spellings import matches
from duckgrove.udf.reader.tidy import SUMMARY_HINT, Rejected, Tidier
from duckgrove.udf.reader.traits import TEXT, Profile, Trait, familiar, profile
from duckgrove.udf.reader.workbook import Sheet, read_sheets

# A file above this size goes straight to DuckDB if it has nothing but a header and data rows.
DIRECT_BYTES = 2**20
_PROFILE_SAMPLE_ROWS = 2_000
_BLANK_OR_SUMMARY = rf"(?i)^[\s\pZ]*$|{SUMMARY_HINT}"


@dataclass
class Part:
    """A file or sheet: `relation` has a text column, named in `cells`, for each header."""

    label: str
    relation: str
    cells: dict[str, str]
    profiles: dict[str, Profile]
    separator: str = ","


@dataclass
class PartReader:
    """Reads files on a connection of the reader's own, and gathers the rows that it sets aside."""

    connection: duckdb.DuckDBPyConnection
    scratch: Path
    options: ReadOptions
    rejected: list[Rejected] = field(default_factory=list)

    def read(self, file: File) -> Iterator[Part]:
        """Yield the tables in a file."""
        match file_format(file):
            case "parquet":
                yield self._parquet(file)
            case "workbook":
                yield from self._workbook(file)
            case _:
                try:
                    yield self._delimited(file)
                except UnicodeError as error:
                    raise delimited.undecodable(file.label, error) from None

    def profile(
        self, relation: str, cells: Iterable[str], odd: str | None = None
    ) -> dict[str, Profile]:
        """Profile whole columns, and under the key 'odd' whether any row meets that test."""
        return self._complete(relation, self._sample(relation, cells), odd)

    def _sample(self, relation: str, cells: Iterable[str]) -> dict[str, Profile]:
        start = f"(from {relation} limit {_PROFILE_SAMPLE_ROWS})"
        return profile(self.connection, start, {cell: cell for cell in cells})

    def _complete(
        self, relation: str, sample: dict[str, Profile], odd: str | None = None
    ) -> dict[str, Profile]:
        """Add the later rows, but for columns known to be text and values known to be plain."""
        # Text such as 2024-03 can still be read as dates on request.
        wants_dates = {"date", "timestamp"} & set(self.options.types.values())
        rest = {}
        later = f"select 1 from {relation} limit 1 offset {_PROFILE_SAMPLE_ROWS}"
        if self.connection.execute(later).fetchall():
            for cell, seen in sample.items():
                if pattern := familiar(seen.traits):
                    rest[cell] = f"case when not {matches(cell, pattern)} then {cell} end"
                elif seen.traits & TEXT != TEXT or wants_dates:
                    rest[cell] = cell
        if odd:
            rest["odd"] = f"case when {odd} then 'odd' end"
        for cell, more in profile(self.connection, relation, rest).items():
            sample[cell] = Profile(more.examples | sample.get(cell, more).examples)
        return sample

    def _parquet(self, file: File) -> Part:
        scan = parquet_scan([file])
        names = self.connection.sql(f"from {scan}").columns
        cells = {name: f"c{n}" for n, name in enumerate(names)}
        texts = ", ".join(f"{identifier(name)}::varchar as {cell}" for name, cell in cells.items())
        relation = f"(select {texts} from {scan})"
        return Part(file.label, relation, cells, self.profile(relation, cells.values()))

    def _delimited(self, file: File) -> Part:
        path = delimited.as_utf8(file, self.options.encoding, self.scratch)
        separator = self.options.separator or delimited.find_separator(path)
        sample = SAMPLE_ROWS + (self.options.header_row or 0)
        rows = islice(delimited.read_rows(path, separator), sample)
        start = [within_limit(file.label, row) for row in rows]
        if start and re.match(
            r"(?i)\s*(<(!doctype|html|\?xml|table|meta)|[\[{]\s*[{\"])", "".join(start[0].cells)
        ):
            raise GroveError(f"{file.label} is HTML, XML or JSON. Save it as .xlsx or .csv.")
        layout = find_layout(file.label, start, self.options.header_row)
        direct = self._direct(file.label, path, separator, layout)
        return direct or self._tidied(
            file.label, delimited.read_rows(path, separator), separator, layout
        )

    def _direct(self, label: str, path: Path, separator: str, layout: Layout) -> Part | None:
        """Read a large file where it lies, unless any row needs the `Tidier`."""
        if path.stat().st_size < DIRECT_BYTES or layout.header.line > 1:
            return None
        if layout.units is not None or not _ends_plainly(path, separator, layout):
            return None
        cells = _cell_names(layout)
        relation = _csv_scan(path, cells, separator, header=layout.header.line == 1)
        first = f"coalesce({', '.join(cells)}, '')"
        odd = f"regexp_matches({first}, {literal(_BLANK_OR_SUMMARY)})"
        named = next((n for n in range(len(cells)) if layout.is_named(n)), None)
        if named is not None:
            odd += f" or suffix({cells[named]}, {literal(layout.header.cells[named].strip())})"
        odd += f" or greatest(length({'), length('.join(cells)})) > {MAX_CELL_CHARACTERS}"
        try:
            profiles = self._sample(relation, cells)
            if is_plain(path, separator, layout, [profiles[cell].traits for cell in cells]):
                unsure = {cell: own for cell, own in profiles.items() if not familiar(own.traits)}
                profiles |= self._complete(relation, unsure)
                profiles = {cell: replace(own, is_trimmed=True) for cell, own in profiles.items()}
            elif self._complete(relation, profiles, odd).pop("odd").examples:
                return None
        except duckdb.InvalidInputException:
            return None  # The Tidier names the line.
        return _part(label, relation, layout, profiles, separator)

    def _tidied(self, label: str, rows: Iterable[Row], separator: str, layout: Layout) -> Part:
        path = scratch_file(self.scratch, ".csv")
        tidier = Tidier(label, layout, separator, self.options)
        tidier.write(rows, path)
        self.rejected += tidier.rejected
        cells = _cell_names(layout)
        relation = _csv_scan(path, cells, ",", header=False)
        return _part(label, relation, layout, self.profile(relation, cells), separator)

    def _workbook(self, file: File) -> Iterator[Part]:
        sheets = read_sheets(file, self.options)
        tables = [sheet for sheet in sheets if not sheet.hidden]
        if not self.options.sheet:
            # A short sheet that starts like a table is more of that table.
            starts = [_first_cells(sheet) for sheet in tables if not _is_notes(sheet)]
            tables = [sheet for sheet in tables if _first_cells(sheet) in starts] or tables
        if not tables:
            raise GroveError(f"{file.label} is empty.")
        names = [sheet.name for sheet in tables]
        labels = {
            sheet.name: f"{file.label}, sheet '{sheet.name}'" if len(sheets) > 1 else file.label
            for sheet in sheets
        }
        for sheet in sheets:
            if sheet.name not in names:
                reason = "a hidden sheet" if sheet.hidden else "a sheet of notes"
                self.rejected.append(
                    Rejected(labels[sheet.name], 1, reason, f"{len(sheet.rows)} rows")
                )
        header_row = self.options.header_row
        layouts = [
            find_layout(
                labels[sheet.name],
                [
                    within_limit(file.label, row)
                    for row in sheet.rows[: SAMPLE_ROWS + (header_row or 0)]
                ],
                header_row,
            )
            for sheet in tables
        ]
        if (
            not self.options.sheet
            and len(
                {frozenset(map(name_key, filter(None, layout.header.filled))) for layout in layouts}
            )
            > 1
        ):
            raise GroveError(
                f"{file.label}: the sheets {', '.join(map(repr, names))} have different columns. "
                "Set the option `sheet` to the one or ones to read."
            )
        for sheet, layout in zip(tables, layouts, strict=True):
            part = self._tidied(labels[sheet.name], sheet.rows, ",", layout)
            for column in sheet.fractions:
                # A cell that is a true number leaves no doubt about its decimal mark.
                if (own := part.profiles.get(f"c{column}")) and own.traits & Trait.POINT_OR_GROUP:
                    own.examples[Trait.POINT] = own.example(Trait.POINT_OR_GROUP)
            yield part


def file_format(file: File) -> str:
    """Tell 'parquet', 'workbook' and 'text' apart by content, as tills misname their exports."""
    with file.path.open("rb") as stream:
        magic = stream.read(5)
    if magic in (b"PAR1\x15", b"PAR1\x19") or file.path.suffix.lower() == ".parquet":
        return "parquet"
    return "workbook" if magic[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else "text"


def parquet_scan(files: Iterable[File]) -> str:
    """Return SQL that reads Parquet files as one table."""
    paths = ", ".join(_path_literal(file.path) for file in files)
    return f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"


def _path_literal(path: Path) -> str:
    # DuckDB would take the brackets of `sales [1].csv` for a pattern.
    return literal(glob.escape(str(path.absolute())))


def _cell_names(layout: Layout) -> list[str]:
    return [f"c{column}" for column in range(len(layout.names))]


def _csv_scan(path: Path, cells: list[str], separator: str, header: bool) -> str:
    return (
        f"read_csv({_path_literal(path)}, columns = {literal(dict.fromkeys(cells, 'varchar'))}, "
        f"auto_detect = false, header = {literal(header)}, delim = {literal(separator)}, "
        "quote = '\"', escape = '\"', comment = '', new_line = '\\n', strict_mode = true, "
        f"compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES}, "
        f"buffer_size = {MAX_LINE_BYTES})"
    )


def _part(
    label: str, relation: str, layout: Layout, profiles: dict[str, Profile], separator: str
) -> Part:
    cells = {
        name: cell
        for column, (name, cell) in enumerate(zip(layout.names, _cell_names(layout), strict=True))
        if layout.is_named(column) or profiles[cell].examples
    }
    return Part(label, relation, cells, profiles, separator)


def _ends_plainly(path: Path, separator: str, layout: Layout) -> bool:
    """Tell whether the last line could be neither a note nor an unlabelled total."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**16))
        last = stream.read().rstrip().rpartition(b"\n")[2].decode(errors="replace")
    row = next(delimited.split([last + "\n"], separator))
    return len(row.filled) >= min(2, len(layout.names)) and cell_kind(row.cells[0]) != "blank"


def _is_notes(sheet: Sheet) -> bool:
    """Tell whether a sheet is a cover or a few remarks, and no table of values."""
    rows = [row.filled for row in sheet.rows[:SAMPLE_ROWS] if row.filled]
    widest = max(map(len, rows), default=0)
    has_values = any(cell_kind(cell) in ("date", "number") for row in rows for cell in row)
    return len(rows) < 30 and (widest == 1 or (widest == 2 and not has_values))


def _first_cells(sheet: Sheet) -> list[str]:
    return next(row.filled for row in sheet.rows if row.filled)
