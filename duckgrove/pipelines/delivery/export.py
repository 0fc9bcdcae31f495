"""Writing tables as Parquet, CSV or an Excel workbook."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.pipelines.delivery.selection import Selection, Table, open_selection
from duckgrove.pipelines.formats import write_csv
from duckgrove.pipelines.interrupts import run_interruptibly
from duckgrove.udf.quoting import identifier

_WORKBOOK = "warehouse.xlsx"
_UNFIT_FOR_A_FILE_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*%]')


def export(folder: Path, to: Path | None, form: str | None, names: Sequence[str] = ()) -> str:
    """Write all the files beside their places, then rename them in. Return what to tell the user.

    `to` is a folder, or a workbook's own path. `form` is `parquet`, `csv` or `xlsx`.
    """
    to = to or folder / "exports"
    suffix = "" if to.is_dir() else to.suffix.lower().removeprefix(".")
    form = form or ("xlsx" if suffix == "xlsx" else "parquet")
    if suffix in ("csv", "parquet", "xls") or (suffix == "xlsx" and form != "xlsx"):
        raise GroveError(f"--to takes a folder, or for a workbook an .xlsx file; got {to}.")
    if form == "xlsx" and suffix != "xlsx":
        to /= _WORKBOOK
    place = to.parent if form == "xlsx" else to
    if place.resolve().is_relative_to((folder / "raw").resolve()):
        raise GroveError(f"{to} is among the project's input files. Export to another folder.")
    with open_selection(folder, names) as selection:
        place.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=place) as name:
            scratch = Path(name)
            if form == "xlsx":
                from duckgrove.pipelines.delivery.workbook import write_workbook

                write_workbook(selection, scratch / to.name)
            else:
                run_interruptibly(
                    selection.connection, lambda: _write_files(selection, scratch, form)
                )
            for file in sorted(scratch.iterdir()):
                _put_in_place(file, place / file.name)
        return selection.summary("Exported", to)


def _write_files(selection: Selection, scratch: Path, form: str) -> None:
    for table in selection.tables:
        stem = _UNFIT_FOR_A_FILE_NAME.sub(lambda found: f"%{ord(found[0]):02X}", table.label)
        file = scratch / f"{stem}.{form}"
        if form == "parquet":
            selection.connection.sql(_exact_rows(table)).write_parquet(str(file))
        else:
            # Without the byte order mark, Excel reads the file in the machine's own code page.
            with file.open("w", encoding="utf-8-sig", newline="") as out:
                write_csv(selection.connection.sql(f"from {table.sql}"), out)


def _exact_rows(table: Table) -> str:
    # DuckDB would write a 128-bit integer as a double.
    cells = (
        identifier(name)
        + ("::decimal(38, 0)" if kind.endswith("HUGEINT") else "")
        + f" as {identifier(name)}"
        for name, kind, _ in table.columns
    )
    return f"select {', '.join(cells)} from {table.sql}"


def _put_in_place(file: Path, target: Path) -> None:
    if target.is_file():
        shutil.copymode(target, file)
    try:
        file.replace(target)
    except OSError as error:
        raise GroveError(
            f"Cannot replace {target}: {error.strerror}. If it is open, close it and export again."
        ) from None
