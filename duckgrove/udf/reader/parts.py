"""Each file or sheet as SQL that gives its cells as text, with a profile of every column."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb

from duckgrove.errors import GroveError
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader import delimited
from duckgrove.udf.reader.delimited import MAX_CELL_CHARACTERS, MAX_LINE_BYTES
from duckgrove.udf.reader.files import File, file_format, scratch_file
from duckgrove.udf.reader.layout import Layout, Row, cell_kind, find_layout, first_rows
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.plain import SEPARATORS, is_plain, lines_to_tidy
from duckgrove.udf.reader.spellings import matches
from duckgrove.udf.reader.tidy import SUMMARY_HINT, Rejected, Tidier
from duckgrove.udf.reader.traits import TEXT, Profile, Trait, familiar, profile, profile_files
from duckgrove.udf.reader.workbook import read_tables

# A file above this size goes straight to DuckDB if it has nothing but a header and data rows.
DIRECT_BYTES = 2**20
_PROFILE_SAMPLE_ROWS = 2_000
_BLANK_OR_SUMMARY = rf"(?i)^[\s\pZ]*$|{SUMMARY_HINT}"


@dataclass
class Part:
    """A file or sheet: `relation` has the text columns c0, c1 and so on, one for each name."""

    label: str
    relation: str
    names: list[str]
    profiles: dict[str, Profile] = field(default_factory=dict)
    separator: str = ","
    # The names that the reader made up, for columns with no header.
    unnamed: set[str] = field(default_factory=set)
    # The columns of a sheet that hold true numbers with decimals.
    fractions: Iterable[int] = ()
    # A small table's tidy copy. A query for each of a thousand would cost far more than their rows.
    copy: Path | None = None

    @property
    def cells(self) -> dict[str, str]:
        """The column of `relation` for each name. One with neither header nor values is left out."""
        return {
            name: cell
            for name, cell in zip(self.names, _cells(self.names), strict=True)
            if name not in self.unnamed or self.profiles[cell].examples
        }


@dataclass
class PartReader:
    """Reads files on a connection of the reader's own, and gathers the rows that it sets aside."""

    connection: duckdb.DuckDBPyConnection
    scratch: Path
    options: ReadOptions
    rejected: list[Rejected] = field(default_factory=list)
    # The mean length of the first rows, in the text file where they are longest.
    row_bytes: int = 0

    def read(self, files: Iterable[File]) -> list[Part]:
        """Return the tables in the files."""
        parts = [part for file in files for part in self._tables(file)]
        small = defaultdict(list)
        for part in parts:
            if part.copy:
                small[len(part.names)].append(part)
        for alike in small.values():
            cells = {cell: cell for cell in _cells(alike[0].names)}
            found = profile_files(self.connection, scan_together(alike), cells, len(alike))
            for part, profiles in zip(alike, found, strict=True):
                part.profiles = profiles
        for part in parts:
            for column in part.fractions:
                # A cell that is a true number leaves no doubt about its decimal mark.
                if (own := part.profiles.get(f"c{column}")) and own.traits & Trait.POINT_OR_GROUP:
                    own.examples[Trait.POINT] = own.example(Trait.POINT_OR_GROUP)
        return parts

    def profile(self, relation: str, cells: Iterable[str]) -> dict[str, Profile]:
        """Profile whole columns."""
        return self._complete(relation, self._sample(relation, cells))

    def _sample(self, relation: str, cells: Iterable[str]) -> dict[str, Profile]:
        start = f"(from {relation} limit {_PROFILE_SAMPLE_ROWS})"
        return profile(self.connection, start, {cell: cell for cell in cells})

    def _complete(
        self, relation: str, sample: dict[str, Profile], odd: str | None = None
    ) -> dict[str, Profile]:
        """Add the later rows, but for columns known to be text and values known to be plain.

        Under the key 'odd', tell whether any row meets that test.
        """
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

    def _tables(self, file: File) -> Iterator[Part]:
        match file_format(file):
            case "parquet":
                yield self._parquet(file)
            case "workbook":
                for sheet, layout in read_tables(file, self.options, self.rejected):
                    tidier = Tidier(sheet.label, layout, ",", self.options)
                    part = self._tidied(tidier, sheet.rows)
                    yield replace(part, fractions=sheet.fractions)
            case _:
                try:
                    yield self._delimited(file)
                except UnicodeError as error:
                    raise GroveError(
                        f"{file.label} cannot be decoded ({error}). Set the option `encoding`, "
                        "or save it as UTF-8."
                    ) from None

    def _parquet(self, file: File) -> Part:
        scan = parquet_scan([file.path])
        names = self.connection.sql(f"from {scan}").columns
        texts = ", ".join(f"{identifier(name)}::varchar as c{n}" for n, name in enumerate(names))
        relation = f"(select {texts} from {scan})"
        return Part(file.label, relation, names, self.profile(relation, _cells(names)))

    def _delimited(self, file: File) -> Part:
        path = delimited.as_utf8(file, self.options.encoding, self.scratch)
        separator = self.options.separator or delimited.find_separator(path)
        rows = delimited.read_rows(path, separator)
        start = first_rows(file.label, rows, self.options.header_row)
        if start and re.match(
            r"(?i)\s*(<(!doctype|html|\?xml|table|meta)|[\[{]\s*[{\"])", "".join(start[0].cells)
        ):
            raise GroveError(f"{file.label} is HTML, XML or JSON. Save it as .xlsx or .csv.")
        layout = find_layout(file.label, start, self.options.header_row)
        sampled = sum(len("".join(row.cells).encode()) for row in start)
        self.row_bytes = max(self.row_bytes, sampled // len(start))
        tidier = Tidier(file.label, layout, separator, self.options)
        if path.stat().st_size >= DIRECT_BYTES:
            if direct := self._direct(file.label, path, separator, layout):
                return direct
            if separator in SEPARATORS and len(layout.names) > 1:
                lines = lines_to_tidy(path, separator, layout)
                rows = delimited.split(lines, separator, tidier.keep)
                return self._tidied(tidier, rows, separator)
        return self._tidied(tidier, delimited.read_rows(path, separator))

    def _direct(self, label: str, path: Path, separator: str, layout: Layout) -> Part | None:
        """Read a large file where it lies, unless any row needs the `Tidier`."""
        if layout.header.line > 1 or layout.units or not _ends_plainly(path, separator, layout):
            return None
        cells = _cells(layout.names)
        relation = _csv_scan([path], cells, separator, header=layout.header.line == 1)
        first = f"coalesce({', '.join(cells)}, '')"
        odd = f"regexp_matches({first}, {literal(_BLANK_OR_SUMMARY)})"
        named = next((n for n in range(len(cells)) if layout.is_named(n)), None)
        if named is not None:
            odd += f" or suffix({cells[named]}, {literal(layout.header.cells[named].strip())})"
        odd += f" or greatest(length({'), length('.join(cells)})) > {MAX_CELL_CHARACTERS}"
        try:
            profiles = self._profile_large(relation, path, separator, layout, odd)
        except duckdb.InvalidInputException:
            return None  # The Tidier names the line.
        if profiles.pop("odd", Profile()).examples:
            return None
        return Part(label, relation, layout.names, profiles, separator, _unnamed(layout))

    def _tidied(self, tidier: Tidier, rows: Iterable[Row], delimiter: str = ",") -> Part:
        path, layout = scratch_file(self.scratch, ".csv"), tidier.layout
        tidier.write(rows, path, delimiter)
        self.rejected += tidier.rejected
        relation = _csv_scan([path], _cells(layout.names), delimiter)
        part = Part(tidier.label, relation, layout.names, {}, tidier.separator, _unnamed(layout))
        if path.stat().st_size < DIRECT_BYTES and delimiter == ",":
            return replace(part, copy=path)
        headless = replace(layout, header=Row(0, [""]))
        return replace(part, profiles=self._profile_large(relation, path, delimiter, headless))

    def _profile_large(
        self, relation: str, path: Path, separator: str, layout: Layout, odd: str | None = None
    ) -> dict[str, Profile]:
        """Profile a CSV file, with no look at each cell if its rows are as plain as the first."""
        profiles = self._sample(relation, _cells(layout.names))
        if not is_plain(path, separator, layout, [own.traits for own in profiles.values()]):
            return self._complete(relation, profiles, odd)
        unsure = {cell: own for cell, own in profiles.items() if not familiar(own.traits)}
        profiles |= self._complete(relation, unsure)
        return {cell: replace(own, is_trimmed=True) for cell, own in profiles.items()}


def scan_together(parts: Sequence[Part]) -> str:
    """Return the relation for one part, or for several of one width that each have a `copy`."""
    copies = [part.copy for part in parts if part.copy]
    return _csv_scan(copies, _cells(parts[0].names)) if copies else parts[0].relation


def parquet_scan(paths: Iterable[Path]) -> str:
    """Return SQL that reads Parquet files as one table."""
    return f"read_parquet({_path_list(paths)}, union_by_name = true, hive_partitioning = false)"


def _csv_scan(
    paths: Iterable[Path], cells: list[str], separator: str = ",", header: bool = False
) -> str:
    return (
        f"read_csv({_path_list(paths)}, columns = {literal(dict.fromkeys(cells, 'varchar'))}, "
        f"auto_detect = false, header = {literal(header)}, delim = {literal(separator)}, "
        "quote = '\"', escape = '\"', comment = '', new_line = '\\n', strict_mode = true, "
        f"compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES}, "
        f"buffer_size = {MAX_LINE_BYTES})"
    )


def _path_list(paths: Iterable[Path]) -> str:
    # DuckDB would take the brackets of `sales [1].csv` for a pattern.
    return literal([glob.escape(str(path.absolute())) for path in paths])


def _cells(names: Sequence[str]) -> list[str]:
    return [f"c{column}" for column in range(len(names))]


def _unnamed(layout: Layout) -> set[str]:
    return {name for column, name in enumerate(layout.names) if not layout.is_named(column)}


def _ends_plainly(path: Path, separator: str, layout: Layout) -> bool:
    """Tell whether the last line could be neither a note nor a total."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 2**16))
        last = stream.read().rstrip().rpartition(b"\n")[2].decode(errors="replace")
    row = next(delimited.split([last + "\n"], separator))
    return (
        len(row.filled) >= min(2, len(layout.names))
        and cell_kind(row.cells[0]) != "blank"
        and not re.search(SUMMARY_HINT, row.cells[0].lower())
    )
