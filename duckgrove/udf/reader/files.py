"""Which files hold tables, and getting them out of folders and archives."""

import gzip
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from duckgrove.errors import GroveError

TEXT = (".csv", ".tsv", ".txt", ".tab", ".psv")
WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ARCHIVE = (".zip", ".gz")
KNOWN = (*TEXT, *WORKBOOK, *ARCHIVE, ".parquet")
MAX_UNPACKED_BYTES = 50 * 2**30
# Tables shrink to a fifth or a fiftieth. Past the first size, no real one shrinks by this ratio.
ALWAYS_UNPACKED_BYTES = 2**30
MAX_RATIO = 200
_MAX_NESTING = 3


@dataclass(frozen=True)
class File:
    """A plain file on disk, and the name that the user knows it by."""

    path: Path
    label: str


def is_data_file(path: str | os.PathLike[str]) -> bool:
    """Tell whether this is a file that the reader takes, or a folder that holds one."""
    path = Path(path)
    if path.is_dir():
        return not _is_hidden(path.name) and any(map(is_data_file, path.iterdir()))
    return _is_data_name(path.name)


def table_name(path: str | os.PathLike[str]) -> str:
    """Return the name without the reader's extensions: `a.b.csv.zip` gives `a.b`."""
    path = Path(path)
    while not path.is_dir() and path.suffix.lower() in KNOWN:
        path = Path(path.stem)
    return path.name


def data_files(path: Path) -> list[Path]:
    """Return the file itself, or the data files under a folder in order of name."""
    if not path.exists():
        raise GroveError(f"There is no file or folder '{path}'.")
    if not path.is_dir():
        return [path]
    children = filter(is_data_file, sorted(path.iterdir()))
    return [file for child in children for file in data_files(child)]


def plain_files(path: Path, scratch: Path) -> Iterator[File]:
    """Yield each file under `path`, with archives unpacked into `scratch`."""
    found = data_files(path)
    if not found:
        raise GroveError(f"The folder '{path}' holds no {', '.join(KNOWN)} file.")
    for file in found:
        label = file.relative_to(path.parent).as_posix()
        yield from _Unpacker(File(file, label), scratch).unpack()


def file_format(file: File) -> str:
    """Tell 'parquet', 'workbook' and 'text' apart by content, as tills misname their exports."""
    with file.path.open("rb") as stream:
        magic = stream.read(5)
    if magic in (b"PAR1\x15", b"PAR1\x19") or file.path.suffix.lower() == ".parquet":
        return "parquet"
    return "workbook" if magic[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else "text"


def check_unpacked_size(file: File, size: int, most: int, packed: int | None = None) -> None:
    """Refuse a file, or its first `packed` bytes, that grows past `most` or as no real table does."""
    packed = file.path.stat().st_size if packed is None else packed
    limit = min(most, max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * packed))
    if size > limit:
        raise GroveError(
            f"{file.label} unpacks to more than {limit / 2**30:.3g} GB, the limit for such a file "
            "of its size. Save the table as a plain .csv file."
        )


def scratch_file(scratch: Path, suffix: str) -> Path:
    """Return a new, empty file."""
    handle, name = tempfile.mkstemp(suffix, dir=scratch)
    os.close(handle)
    return Path(name)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _is_data_name(name: str) -> bool:
    is_note = name.lower() == "readme.txt"
    return not _is_hidden(name) and not is_note and Path(name).suffix.lower() in KNOWN


class _Unpacker:
    """Unpacks a file and the archives inside it, all within one limit."""

    def __init__(self, file: File, scratch: Path) -> None:
        self._file, self._scratch, self._written = file, scratch, 0

    def unpack(self, file: File | None = None, depth: int = 0) -> Iterator[File]:
        file = file or self._file
        suffix = file.path.suffix.lower()
        if suffix not in ARCHIVE:
            yield file
            return
        if depth == _MAX_NESTING:
            raise GroveError(f"{file.label}: archives are nested too deeply. Unpack it first.")
        try:
            members = self._gunzip(file) if suffix == ".gz" else self._unzip(file)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            raise GroveError(f"{file.label} cannot be unpacked: {error}.") from None
        for member in members:
            yield from self.unpack(member, depth + 1)

    def _gunzip(self, file: File) -> list[File]:
        with file.path.open("rb") as packed, gzip.open(packed) as stream:
            return [File(self._copy(stream, Path(file.label).stem, packed), file.label)]

    def _unzip(self, file: File) -> list[File]:
        members = []
        with zipfile.ZipFile(file.path) as archive:
            self._check(sum(info.file_size for info in archive.infolist()))
            for name in sorted(archive.namelist()):
                *folders, last = name.split("/")
                if _is_data_name(last) and not any(map(_is_hidden, folders)):
                    with archive.open(name) as stream:
                        members.append(File(self._copy(stream, last), f"{file.label}/{name}"))
        if not members:
            raise GroveError(f"{file.label} holds no {', '.join(KNOWN)} file.")
        return members

    def _copy(
        self, stream: IO[bytes] | gzip.GzipFile, name: str, packed: IO[bytes] | None = None
    ) -> Path:
        target = scratch_file(self._scratch, Path(name).suffix)
        with target.open("wb") as out:
            while chunk := stream.read(2**20):
                self._check(len(chunk))
                if packed:
                    # A gzip file does not declare its size, so it is judged by its start.
                    check_unpacked_size(self._file, out.tell(), MAX_UNPACKED_BYTES, packed.tell())
                self._written += out.write(chunk)
        return target

    def _check(self, more: int) -> None:
        check_unpacked_size(self._file, self._written + more, MAX_UNPACKED_BYTES)
