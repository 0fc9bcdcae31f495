"""Generated data: a module an application, whose `generate(seed)` returns rows by source."""

from importlib import import_module
from pathlib import Path

SEED = 7


def write_sample(application: str, folder: Path) -> dict[str, Path]:
    """Write an application's generated sources into `folder`, and return the files by source."""
    from pyarrow import parquet

    files = {}
    for source, rows in import_module(f"{__name__}.{application}").generate(SEED).items():
        files[source] = folder / f"{source}.parquet"
        parquet.write_table(rows, files[source])
    return files
