"""A file or a folder of files as one typed table."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow import parquet

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader.casts import TextColumn, convert_inferred
from duckgrove.udf.reader.convert import checked_conversion, convert_column
from duckgrove.udf.reader.files import File, data_files, file_format, plain_files
from duckgrove.udf.reader.layout import name_key
from duckgrove.udf.reader.options import Kind, ReadOptions
from duckgrove.udf.reader.overlaps import Selection, refuse_overlaps, refuse_pasted_overlap
from duckgrove.udf.reader.parts import Part, PartReader, parquet_scan, scan_together
from duckgrove.udf.reader.tidy import Rejected
from duckgrove.udf.reader.traits import Trait

_COPY_MEGABYTES = 64  # For each core.
_GROUP_BYTES = 8_000_000
_CELL_BYTES = 10
_MIN_GROUP_ROWS = 2_048


@dataclass(frozen=True)
class Loaded:
    """How many rows were loaded, and (file, line, reason, text) for each that was not."""

    rows: int
    rejected: list[Rejected]


def load_table(
    connection: duckdb.DuckDBPyConnection,
    path: str | os.PathLike[str],
    table: str,
    options: ReadOptions | None = None,
) -> Loaded:
    """Create `table`, a quoted SQL name, from a file or a folder, with the file's own headers.

    A file that is refused raises GroveError, and leaves a transaction on `connection` usable.
    """
    options = options or ReadOptions()
    with _planned(Path(path), options) as (reader, query):
        [(rows,)] = connection.execute(f"create or replace table {table} as {query}").fetchall()
    if options.overlap == "fail":
        refuse_pasted_overlap(connection, table, Path(path).name)
    return Loaded(rows, reader.rejected)


def lasting_query(path: Path, copy: Path, options: ReadOptions) -> tuple[str, list[Rejected]]:
    """Return a query for the table that `load_table` would create, and the rows left out.

    It reads Parquet files where they lie, and any others from a typed `copy`, written here.
    """
    with _planned(path, options) as (reader, query):
        # A conversion for `types` is slow to repeat, and may depend on the session's time zone.
        if options.types or any(file.suffix != ".parquet" for file in data_files(path)):
            _copy(reader.connection, query, copy, reader.row_bytes)
            query = f"from {parquet_scan([copy])}"
        if options.overlap == "fail":
            refuse_pasted_overlap(reader.connection, f"({query})", path.name)
        return query, reader.rejected


def _copy(connection: duckdb.DuckDBPyConnection, query: str, target: Path, row_bytes: int) -> None:
    # The copy is short-lived, so quick writing matters more than its size.
    copy = (
        f"copy ({query}) to {literal(str(target))} "
        "(format parquet, compression uncompressed, dictionary_size_limit 100, row_group_size "
    )
    row_bytes = max(row_bytes, _CELL_BYTES * len(connection.sql(query).columns))
    rows = max(_MIN_GROUP_ROWS, _GROUP_BYTES // row_bytes)
    try:
        # To keep the rows in order, DuckDB queues row groups until it meets its limit.
        connection.execute(f"set memory_limit = '{_COPY_MEGABYTES * max(2, pa.cpu_count())}MB'")
        connection.execute(f"{copy}{rows})")
    except duckdb.OutOfMemoryException:
        # Long texts, or thousands of columns.
        connection.execute(f"reset memory_limit; {copy}{_MIN_GROUP_ROWS})")
    connection.execute(f"set memory_limit = '{_memory_limit()}'")


def _memory_limit() -> str:
    """Return the memory beyond which profiling and the checks spill to disk."""
    return f"{512 + 128 * pa.cpu_count()}MB"


@contextmanager
def _planned(path: Path, options: ReadOptions) -> Iterator[tuple[PartReader, str]]:
    """Yield the query for a table. It reads scratch files, so it is good only inside the block."""
    with tempfile.TemporaryDirectory(prefix="duckgrove-") as scratch:
        config: dict[str, str | bool | int | float | list[str]] = {
            "temp_directory": str(Path(scratch, "spill")),
            "memory_limit": _memory_limit(),
            # A build that is held to fewer threads lowers Arrow's count.
            "threads": pa.cpu_count(),
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("set enable_progress_bar = false")
                reader = PartReader(connection, Path(scratch), options)
                yield reader, _query(reader, list(plain_files(path, Path(scratch))))
        except (
            OSError,
            duckdb.InvalidInputException,
            duckdb.IOException,
            duckdb.OutOfMemoryException,
        ) as error:
            raise GroveError(f"{path} cannot be read: {str(error).splitlines()[0]}") from None


def _query(reader: PartReader, files: Sequence[File]) -> str:
    if all(file_format(file) == "parquet" for file in files):
        names, selections = _parquet_selections(reader, files)
    else:
        names, selections = _text_selections(reader, reader.read(files))
    if sum(len(own.labels) for own in selections) > 1 and reader.options.overlap == "fail":
        refuse_overlaps(reader.connection, selections)
    queries = []
    for _, values, relation in selections:
        columns = map("{} as {}".format, values, map(identifier, names))
        queries.append(f"select {', '.join(columns)} from {relation}")
    return _stack(queries)


def _stack(queries: Sequence[str]) -> str:
    """Union queries as a balanced tree, since a chain of daily files would nest too deeply."""
    if len(queries) == 1:
        return queries[0]
    half = len(queries) // 2
    return f"({_stack(queries[:half])}) union all ({_stack(queries[half:])})"


def _parquet_selections(
    reader: PartReader, files: Sequence[File]
) -> tuple[list[str], list[Selection]]:
    """Keep Parquet's own types, but for text that is all ISO dates and for the option `types`."""
    connection, scan = reader.connection, parquet_scan(file.path for file in files)
    types = {name: own for name, own, *_ in connection.execute(f"describe from {scan}").fetchall()}
    if len(files) > 1:
        _check_headers({file.label: parquet.read_schema(file.path).names for file in files})
    kinds = _kinds(files[0].label, list(types), reader.options)
    selected = {name: identifier(name) for name in types}
    texts = {f"c{n}": name for n, name in enumerate(types) if types[name] == "VARCHAR"}
    if texts:
        renamed = ", ".join(f"{identifier(name)} as {cell}" for cell, name in texts.items())
        relation = f"(select {renamed} from {scan})"
        start = reader.profile(f"(from {relation} limit 100)", texts)
        hopeless = Trait.NOT_DATE | Trait.SPELLED | Trait.NUMBER
        hopeful = [cell for cell in texts if not start[cell].traits & hopeless]
        for cell, own in reader.profile(relation, hopeful).items():
            if own.traits & Trait.DATE and not own.traits & hopeless:
                column = TextColumn(files[0].label, texts[cell], selected[texts[cell]], own)
                [selected[texts[cell]]] = convert_inferred([column], reader.options)
    for name, own_type in types.items():
        is_zoned = own_type == "TIMESTAMP WITH TIME ZONE" and reader.options.timezone
        if kind := kinds.get(name_key(name), "timestamp" if is_zoned else None):
            selected[name] = convert_column(
                connection, scan, name, kind, reader.options, files[0].label
            )
    names, values = list(selected), list(selected.values())
    if len(files) == 1 or "file_index" not in map(str.lower, names):
        return names, [Selection([file.label for file in files], values, scan)]
    # That column hides DuckDB's own, so each file is read alone, in the types that suit them all.
    blank = ", ".join(f"null::{own} as {identifier(name)}" for name, own in types.items())
    shape = f"select {blank} where false union all by name"
    return names, [
        Selection([file.label], values, f"({shape} from {parquet_scan([file.path])})")
        for file in files
    ]


def _text_selections(
    reader: PartReader, parts: Sequence[Part]
) -> tuple[list[str], list[Selection]]:
    """Type each column over all the files, and read each file by its own conventions."""
    options = reader.options
    names = _check_headers({part.label: list(part.cells) for part in parts})
    kinds = _kinds(parts[0].label, names, options)
    cells = [{name_key(name): cell for name, cell in part.cells.items()} for part in parts]
    traits = [{own.traits for own in part.profiles.values()} for part in parts]
    selected: list[list[str]] = [[] for _ in parts]
    for name in names:
        key = name_key(name)
        holders = [n for n in range(len(parts)) if key in cells[n]]
        elsewhere = {parts[n].profiles[cells[n][key]].traits for n in holders}
        shares = [
            TextColumn(
                parts[n].label,
                name,
                cells[n][key],
                parts[n].profiles[cells[n][key]],
                traits[n] | elsewhere,
                parts[n].separator,
            )
            for n in holders
        ]
        if key in kinds:
            values = [
                checked_conversion(reader.connection, parts[n].relation, share, kinds[key], options)
                for n, share in zip(holders, shares, strict=True)
            ]
        else:
            values = convert_inferred(shares, options)
        by_part = dict(zip(holders, values, strict=True))
        for n, columns in enumerate(selected):
            columns.append(by_part.get(n, "null"))
    # Small tables in a row that need the same SQL are read by one scan.
    selections = []
    for _, run in groupby(
        range(len(parts)), lambda n: (selected[n], len(parts[n].names)) if parts[n].copy else n
    ):
        numbers = list(run)
        alike = [parts[n] for n in numbers]
        labels = [part.label for part in alike]
        selections.append(Selection(labels, selected[numbers[0]], scan_together(alike)))
    return names, selections


def _check_headers(headers: dict[str, list[str]]) -> list[str]:
    """Return the widest file's headers. A file may lack some, but a renamed one is refused."""
    widest = max(headers, key=lambda label: len(headers[label]))
    known = set(map(name_key, headers[widest]))
    for label, names in headers.items():
        if strangers := [name for name in names if name_key(name) not in known]:
            raise GroveError(
                f"{label} has the column '{strangers[0]}', but {widest} has "
                f"{', '.join(map(repr, headers[widest][:20]))}. Files and sheets that are read "
                "together must name their columns alike."
            )
    return headers[widest]


def _kinds(label: str, names: Sequence[str], options: ReadOptions) -> dict[str, Kind]:
    for name in options.types:
        if name_key(name) not in map(name_key, names):
            raise GroveError(f"{label}, option `types`: {unknown('column', name, names)}")
    return {name_key(name): kind for name, kind in options.types.items()}
