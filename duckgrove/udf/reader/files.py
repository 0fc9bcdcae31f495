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
        yield from _unpack(File(file, label), scratch, _MAX_NESTING)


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


def _unpack(file: File, scratch: Path, depth: int) -> Iterator[File]:
    suffix = file.path.suffix.lower()
    if suffix not in ARCHIVE:
        yield file
        return
    if depth == 0:
        raise GroveError(f"{file.label}: archives are nested too deeply. Unpack it first.")
    try:
        if suffix == ".gz":
            with gzip.open(file.path) as stream:
                inner = Path(Path(file.label).stem).suffix
                members = [File(_copy(stream, file, inner, scratch), file.label)]  # type: ignore[arg-type]
        else:
            members = _unzip(file, scratch)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise GroveError(f"{file.label} cannot be unpacked: {error}.") from None
    for member in members:
        yield from _unpack(member, scratch, depth - 1)


def _unzip(file: File, scratch: Path) -> list[File]:
    members = []
    with zipfile.ZipFile(file.path) as archive:
        _check_size(file, sum(info.file_size for info in archive.infolist()))
        for name in sorted(archive.namelist()):
            *folders, last = name.split("/")
            if _is_data_name(last) and not any(map(_is_hidden, folders)):
                with archive.open(name) as stream:
                    copy = _copy(stream, file, Path(last).suffix, scratch)
                members.append(File(copy, f"{file.label}/{name}"))
    if not members:
        raise GroveError(f"{file.label} holds no {', '.join(KNOWN)} file.")
    return members


def _copy(stream: IO[bytes], archive: File, suffix: str, scratch: Path) -> Path:
    target = scratch_file(scratch, suffix)
    with target.open("wb") as out:
        while chunk := stream.read(2**20):
            out.write(chunk)
            _check_size(archive, out.tell())
    return target


def _check_size(archive: File, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise GroveError(
            f"{archive.label} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB. Unpack it first."
        )
