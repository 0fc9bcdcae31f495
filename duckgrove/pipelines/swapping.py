"""Putting a finished file in the warehouse's place, so that a kill at any point loses nothing.

One rename is the swap. Before it, the old file and its log are gathered in the build's scratch
folder. From what that folder holds, `clear_scratch` tells on which side of the rename a build ended.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from duckgrove.errors import GroveError

SCRATCH_PREFIX = ".build-"
PREVIOUS_FILE = "warehouse.previous.duckdb"
WAITING_FILE = "warehouse.new.duckdb"
# In the scratch folder.
COPY = "copy.duckdb"
OLD = "old.duckdb"
_OLD_LOG = "old.wal"
# The state of the warehouse from which a finished build was copied.
_BASE = ".build.base"


def log_of(path: Path) -> Path:
    """Return where DuckDB keeps the changes that it has not yet written into a file."""
    return path.with_name(f"{path.name}.wal")


def swap_in(scratch: Path, warehouse: Path) -> None:
    """Rename the copy to the warehouse. If that is refused, keep it beside the warehouse."""
    base, waiting = warehouse.with_name(_BASE), warehouse.with_name(WAITING_FILE)
    (scratch / _BASE).write_text(_state(warehouse, log_of(warehouse)))
    try:
        # DuckDB would replay the old log into the new file.
        with suppress(FileNotFoundError):
            log_of(warehouse).replace(scratch / _OLD_LOG)
        (scratch / COPY).replace(warehouse)
    except OSError as error:
        with suppress(FileNotFoundError):
            (scratch / _OLD_LOG).replace(log_of(warehouse))
        (scratch / OLD).unlink(missing_ok=True)
        base.unlink(missing_ok=True)
        (scratch / COPY).replace(waiting)
        (scratch / _BASE).replace(base)
        raise GroveError(
            f"Cannot replace {warehouse}: {error.strerror}. The finished build is kept as "
            f"{WAITING_FILE}. Close the programs that have the warehouse open, and run the "
            "command again to put it in place."
        ) from None
    with suppress(OSError):
        base.unlink()
        waiting.unlink()


def waiting_build(warehouse: Path) -> Path | None:
    """Return the build that could not be swapped in, unless the warehouse has changed since."""
    base, waiting = warehouse.with_name(_BASE), warehouse.with_name(WAITING_FILE)
    is_current = base.exists() and base.read_text() == _state(warehouse, log_of(warehouse))
    return waiting if is_current and waiting.exists() else None


def clear_scratch(scratch: Path, warehouse: Path) -> None:
    """Finish or undo a swap that was begun, and remove the folder."""
    if not (scratch / COPY).exists():
        # There may be no old file, or a program on Windows may hold the one before it.
        with suppress(OSError):
            if (scratch / OLD).exists() and not (scratch / OLD).samefile(warehouse):
                log_of(warehouse.with_name(PREVIOUS_FILE)).unlink(missing_ok=True)
                (scratch / OLD).replace(warehouse.with_name(PREVIOUS_FILE))
    elif (scratch / _OLD_LOG).exists() and warehouse.exists():
        is_untouched = (scratch / _BASE).read_text() == _state(warehouse, scratch / _OLD_LOG)
        if is_untouched and not log_of(warehouse).exists():
            (scratch / _OLD_LOG).replace(log_of(warehouse))
        else:
            # The log no longer fits the file, so only the copy has its changes.
            name = f"warehouse.recovered-{scratch.name.removeprefix(SCRATCH_PREFIX)}.duckdb"
            (scratch / COPY).replace(warehouse.with_name(name))
            shutil.rmtree(scratch, ignore_errors=True)
            raise GroveError(
                f"A build was killed as it replaced {warehouse}, and the file has been written to "
                f"since. Your last changes from before that build are only in {name}. Copy what "
                "you need from there, and build again."
            )
    shutil.rmtree(scratch, ignore_errors=True)


def _state(*paths: Path) -> str:
    stats = [path.stat() for path in paths if path.exists()]
    return str([(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats])
