"""The warehouse file: hold it, work on a copy, swap the copy in."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from duckgrove.errors import GroveError
from duckgrove.pipelines.swapping import (
    COPY,
    OLD,
    SCRATCH_PREFIX,
    clear_scratch,
    log_of,
    swap_in,
    waiting_build,
)
from duckgrove.udf.quoting import literal

WAREHOUSE_FILE = "warehouse.duckdb"
FAILED_CHECKS_FILE = "failed_checks.duckdb"
# No 1.x driver opens the default format of DuckDB 2.0, and BI drivers lag.
_STORAGE = "v1.0.0"


class Warehouse:
    """The last good warehouse, held read-only. `edit` turns `connection` to a copy of it.

    Holding the file keeps writers out, whose work the swap would lose. Readers come and go.
    """

    def __init__(self, folder: Path, name: str = WAREHOUSE_FILE) -> None:
        self.folder = folder
        self.path = (folder / name).resolve()
        self.existed = self.path.exists()
        self.is_edited = False
        self._held = ExitStack()
        self._scratch: Path | None = None
        self._settings = ""
        self.connection = self._held.enter_context(
            open_database(self.path if self.existed else None, read_only=True)
        )

    @property
    def scratch(self) -> Path:
        """A private folder beside the warehouse, which lasts as long as the build."""
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=self.path.parent))
        return self._scratch

    def is_untouched_since(self, second: int) -> bool:
        """Whether the file is just as `swap` left it at that time."""
        return self.path.stat().st_mtime_ns == second * 10**9 and not log_of(self.path).exists()

    def edit(self) -> duckdb.DuckDBPyConnection:
        """Return a connection, with the functions, to the copy. The first call makes the copy."""
        if not self.is_edited:
            from duckgrove.udf.connection import register  # An idle build needs no functions.

            copy = self.scratch / COPY
            if self.existed:
                self._copy_to(copy)
            self.connection = register(open_database(copy, read_only=False, keeps_log=False))
            self.connection.execute(f"set file_search_path = {literal(str(self.folder))}")
            self.connection.execute(self._settings)
            self.is_edited = True
        return self.connection

    @contextmanager
    def holding_temporary_files(self) -> Iterator[None]:
        """Have `tempfile` use the scratch folder, which the next build clears if this is killed."""
        usual, tempfile.tempdir = tempfile.tempdir, str(self.scratch)
        try:
            yield
        finally:
            tempfile.tempdir = usual

    def limit(self, settings: str) -> None:
        """Run these `set` statements now, and on the copy."""
        self._settings = settings
        self.connection.execute(settings)

    def swap(self, second: int | None = None) -> None:
        """Put the copy in the warehouse's place, with `second` as its modification time."""
        self.connection.execute("checkpoint warehouse")
        self.connection.close()
        if second is not None:
            os.utime(self.scratch / COPY, (second, second))
        self._replace()

    def swap_file(self, finished: Path) -> None:
        """Put an earlier build's finished copy in the warehouse's place."""
        finished.replace(self.scratch / COPY)
        self._replace()

    def share_like_warehouse(self, path: Path) -> None:
        """Give a file the warehouse's permissions, and its group and owner where allowed."""
        old = self.path.stat()
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(path, -1, old.st_gid)
                os.chown(path, old.st_uid, -1)
        shutil.copymode(self.path, path)

    def close(self) -> None:
        """Let go of the warehouse, and discard the copy unless it was swapped in."""
        with self._held:
            self.connection.close()
            if self._scratch is not None:
                clear_scratch(self._scratch, self.path)

    def _replace(self) -> None:
        if self.existed:
            self.share_like_warehouse(self.scratch / COPY)
            try:
                (self.scratch / OLD).hardlink_to(self.path)
            except OSError:  # FAT and some network drives have no links.
                self._copy_file(self.scratch / OLD)
                self.share_like_warehouse(self.scratch / OLD)
        elif self.path.exists():
            raise GroveError(f"Another program made {self.path} during the build. Build again.")
        if os.name == "nt":  # Windows does not replace a file that is open.
            self._held.close()
        swap_in(self.scratch, self.path)

    def _copy_to(self, copy: Path) -> None:
        (tags,) = self.connection.execute(
            "select tags from duckdb_databases() where database_name = 'warehouse'"
        ).fetchall()[0]
        if not tags["storage_version"].startswith(_STORAGE):
            attach(self.connection, copy, "converted", read_only=False)
            self.connection.execute("copy from database warehouse to converted; detach converted")
            return
        self._copy_file(copy)
        if log_of(self.path).exists():
            shutil.copyfile(log_of(self.path), log_of(copy))

    def _copy_file(self, copy: Path) -> None:
        # Closing any handle on a file drops this process's lock on it, so this one stays open.
        original = self._held.enter_context(self.path.open("rb"))
        with copy.open("wb") as target:
            shutil.copyfileobj(original, target, 1 << 22)


def require_project(folder: Path) -> None:
    """Refuse a folder that is not there."""
    if not folder.is_dir():
        raise GroveError(f"There is no project at {folder}. Start one with init or build.")


@contextmanager
def build_lock(folder: Path) -> Iterator[None]:
    """Be the project's only build, and clear away what a killed one left."""
    import filelock

    path = (folder / WAREHOUSE_FILE).resolve()
    with ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(path.with_name(".build.lock"), timeout=0))
        except filelock.Timeout:
            raise GroveError(f"Another build of {folder} is running. Wait for it to end.") from None
        for leftover in path.parent.glob(f"{SCRATCH_PREFIX}*"):
            if leftover.is_dir():
                clear_scratch(leftover, path)
        if path.exists() and log_of(path).exists() and not waiting_build(path):
            # With its log written in, the warehouse is one file, which one rename replaces.
            with suppress(GroveError), open_database(path, read_only=False) as connection:
                connection.execute("checkpoint warehouse")
        yield


def open_database(
    path: Path | None, read_only: bool, keeps_log: bool = True
) -> duckdb.DuckDBPyConnection:
    """Open a file as the catalogue `warehouse`; with no path, an empty one in memory.

    Attaching, unlike `duckdb.connect(path)`, never reuses this process's view of an older file.
    """
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    try:
        if path is None:
            connection.execute("attach ':memory:' as warehouse")
        else:
            attach(connection, path, "warehouse", read_only, keeps_log)
            connection.execute(f"set temp_directory = {literal(f'{path}.tmp')}")
        connection.execute("use warehouse; set enable_progress_bar = false")
    except BaseException:
        connection.close()
        raise
    return connection


def attach(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    name: str,
    read_only: bool,
    keeps_log: bool = True,
) -> None:
    """Attach a DuckDB file. A new one gets the storage format that older drivers read.

    Without a log, no commit waits for the disk, and only a checkpoint makes it last.
    """
    mode = "read_only" if read_only else f"storage_version '{_STORAGE}'"
    mode = "read_write" if path.exists() and not read_only else mode
    mode += "" if keeps_log else ", recovery_mode 'no_wal_writes'"
    try:
        connection.execute(f"attach {literal(str(path))} as {name} (type duckdb, {mode})")
    except duckdb.Error as error:
        if "lock" not in str(error).lower().split():
            raise GroveError(f"Cannot open {path}: {error}") from None
        advice = (
            "has it open for writing. Close it there, or have that program open it read-only"
            if read_only
            else "has it open, and a writer needs it alone. Close it there, or let the build end"
        )
        raise GroveError(f"Cannot open {path}: another program {advice}.\n{error}") from None
