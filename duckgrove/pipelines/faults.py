"""What to tell the user when the machine or the warehouse file fails, rather than their input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.swapping import COPY, PREVIOUS_FILE

_DISK_FULL = "No space left on device|File too large|quota exceeded|not enough space on the disk"
_NEWER_FILE = "newer version of DuckDB|database file with version number|storage version greater"
_DAMAGED_FILE = (
    r"Corrupt database file|not a valid DuckDB database file"
    r"|Could not read enough bytes from file \S.*\.duckdb"
)


@contextmanager
def explained_faults(warehouse: Path) -> Iterator[None]:
    """Report DuckDB's errors as messages, and add the way out where the cause is known."""
    try:
        yield
    except (duckdb.Error, GroveError, OSError, MemoryError) as error:
        message = "Out of Memory Error" if isinstance(error, MemoryError) else plain_message(error)
        # A failed check quotes the user's rows, which may say anything.
        remedy = None if message.startswith("Check failed") else _remedy(message, warehouse)
        if remedy is not None:
            raise GroveError(f"{message.splitlines()[0]}\n{remedy}") from error
        if isinstance(error, duckdb.Error):
            raise GroveError(message) from error
        raise


def damaged(warehouse: Path) -> str:
    """Say that a warehouse is damaged, and what to do."""
    previous = warehouse.with_name(PREVIOUS_FILE)
    spare = f" or {PREVIOUS_FILE}" if previous.exists() and previous != warehouse else ""
    return (
        f"{warehouse} is damaged, and was left as it is. Move it away. Then put a backup{spare} "
        "in its place, or build a new one, which will lack your own tables and the history."
    )


def out_of_memory() -> str:
    """Say how a build can fit in memory."""
    return (
        "Training holds all its rows in memory, so train on a sample (using sample), or on fewer "
        "columns or groups. For a build, raise memory_limit or lower threads, under [build] in "
        "duckgrove.toml."
    )


def _remedy(message: str, warehouse: Path) -> str | None:
    if re.search(_DISK_FULL, message):
        return (
            "The disk is full, or limits a file's size. Make room, and try again. "
            f"A build needs room for a copy of {warehouse}, and until then leaves it as it was."
        )
    if re.search("Out of Memory Error|MemoryError", message):
        return out_of_memory()
    if ".duckdb" in message and re.search(_NEWER_FILE, message):
        return "A newer DuckDB wrote this file. Upgrade duckgrove and DuckDB."
    if re.search(_DAMAGED_FILE, message):
        named = re.findall(r"[^\s\"'/\\]+\.duckdb", message)
        if not named or {warehouse.name, COPY}.intersection(named):
            return damaged(warehouse)
    return None
