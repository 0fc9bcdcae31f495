"""A file or a folder of files as one typed table."""

import csv
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb

from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader.files import WORKBOOK, File, plain_files, scratch_file
from duckgrove.udf.reader.options import ReadOptions

_TYPES = (
    (r"-?(0|[1-9]\d{0,17})(\.0)?", "{}::decimal(20, 1)::bigint"),
    (
        r"-?(0|[1-9]\d{0,13})([.,]\d{1,4})?( €)?",
        "replace(rtrim({}, ' €'), ',', '.')::decimal(18, 4)",
    ),
    (r"-?(0|[1-9]\d*)?(\.\d+)?", "{}::double"),
    (r"\d{4}-\d\d-\d\d", "{}::date"),
    (r"\d\d/\d\d/\d{4}", "strptime({}, '%d/%m/%Y')::date"),
    (r"\d{4}-\d\d-\d\d[ T][\d:.]+", "{}::timestamp"),
    (r"\d\d:\d\d(:\d\d)?", "{}::time"),
)


@dataclass(frozen=True)
class Loaded:
    """How many rows were loaded, and (file, line, reason, text) for each that was not."""

    rows: int
    rejected: list[tuple[str, int, str, str]]


def load_table(
    connection: duckdb.DuckDBPyConnection,
    path: str | os.PathLike[str],
    table: str,
    options: ReadOptions | None = None,
) -> Loaded:
    """Create `table`, a quoted SQL name, from a file or a folder, with the file's own headers."""
    with tempfile.TemporaryDirectory() as folder:
        files = plain_files(Path(path), Path(folder))
        query = " union all by name ".join(_query(connection, f, Path(folder)) for f in files)
        [(rows,)] = connection.execute(f"create or replace table {table} as {query}").fetchall()
    return Loaded(rows, [])


def _query(connection: duckdb.DuckDBPyConnection, file: File, scratch: Path) -> str:
    path = file.path
    if path.suffix == ".parquet":
        return f"from read_parquet({literal(str(path))})"
    if path.suffix in WORKBOOK:
        from python_calamine import load_workbook

        path = scratch_file(scratch, ".csv")
        with path.open("w", newline="") as out:
            csv.writer(out).writerows(load_workbook(file.path).get_sheet_by_index(0).to_python())
    with path.open(encoding="utf-8-sig", newline="") as text:
        names = [name or f"column{n}" for n, name in enumerate(next(csv.reader(text)), 1)]
    scan = (
        f"read_csv({literal(str(path))}, auto_detect = false, header = true, quote = '\"', "
        f"escape = '\"', comment = '', columns = {literal(dict.fromkeys(names, 'varchar'))})"
    )
    columns = []
    for name in map(identifier, names):
        tests = ", ".join(f"bool_and(regexp_full_match({name}, '{p}'))" for p, _ in _TYPES)
        [fits] = connection.execute(f"select {tests} from {scan}").fetchall()
        cast = next((cast for (_, cast), fit in zip(_TYPES, fits, strict=True) if fit), "{}")
        columns.append(f"{cast.format(name)} as {name}")
    return f"select {', '.join(columns)} from {scan}"
