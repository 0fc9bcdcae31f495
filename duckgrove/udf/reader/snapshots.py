"""Typed copies of the files that `read_table` has read, kept until they change or Python exits."""

import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.udf.options import parse_options
from duckgrove.udf.reader.files import File, data_files
from duckgrove.udf.reader.load import save_as_parquet
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.parts import parquet_scan


@dataclass(frozen=True)
class _Snapshot:
    version: list[tuple[Path, int, int, int, int]]
    # Only its owner can open the folder, and it deletes itself when dropped or at exit.
    folder: tempfile.TemporaryDirectory[str]
    query: str


_snapshots: dict[tuple[Path, str], _Snapshot] = {}
_lock = threading.Lock()


def snapshot_query(path: object, options: object) -> str:
    """Return a query for the file as it is now. DuckDB asks several times for one statement."""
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
            target = Path(folder.name, "rows.parquet")
            try:
                save_as_parquet(source, target, settings)
            except BaseException:
                folder.cleanup()
                raise
            _snapshots[key] = _Snapshot(
                version, folder, f"from {parquet_scan([File(target, path)])}"
            )
            if old is not None:
                old.folder.cleanup()
        return _snapshots[key].query
