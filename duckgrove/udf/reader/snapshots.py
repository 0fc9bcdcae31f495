"""Typed copies of the files that `read_table` has read, kept until they change or Python exits."""

import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from duckgrove.errors import GroveError
from duckgrove.udf.options import parse_options
from duckgrove.udf.reader.files import data_files
from duckgrove.udf.reader.load import lasting_query
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.parts import parquet_scan
from duckgrove.udf.reader.tidy import Rejected


@dataclass(frozen=True)
class Snapshot:
    """`rows` and `rejected` are queries, for a file's data and for its other rows."""

    version: list[tuple[Path, int, int, int, int]]
    # Only its owner can open the folder, and it deletes itself when dropped or at exit.
    folder: tempfile.TemporaryDirectory[str]
    rows: str
    rejected: str


_snapshots: dict[tuple[Path, str], Snapshot] = {}
_lock = threading.Lock()


def snapshot(path: object, options: object) -> Snapshot:
    """Return the file as it is now. DuckDB asks several times for one statement."""
    if not isinstance(path, str) or not path:
        raise GroveError("read_table needs the path of a file or folder, as text.")
    source, settings = Path(path).expanduser(), parse_options(ReadOptions, options)
    version = [
        (file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        for file in data_files(source)
        for stat in [file.stat()]
    ]
    key = (source.absolute(), settings.model_dump_json())
    with _lock:
        old = _snapshots.get(key)
        if old is None or old.version != version or not Path(old.folder.name).exists():
            folder = tempfile.TemporaryDirectory(prefix="duckgrove-")
            copy, rejected = Path(folder.name, "rows"), Path(folder.name, "rejected")
            try:
                rows, left_out = lasting_query(source, copy, settings)
                _save_rejected(left_out, rejected)
            except BaseException:
                folder.cleanup()
                raise
            _snapshots[key] = Snapshot(version, folder, rows, f"from {parquet_scan([rejected])}")
            if old is not None:
                old.folder.cleanup()
        return _snapshots[key]


def _save_rejected(rejected: list[Rejected], target: Path) -> None:
    schema = pa.schema({"file": "string", "line": "int64", "reason": "string", "text": "string"})
    parquet.write_table(pa.Table.from_pylist([row._asdict() for row in rejected], schema), target)
