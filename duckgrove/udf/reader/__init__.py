"""The one reader of users' files, behind both the build and SQL's `read_table`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckgrove.udf.reader.convert import convert_column
    from duckgrove.udf.reader.files import is_data_file, table_name
    from duckgrove.udf.reader.load import Loaded, load_table
    from duckgrove.udf.reader.options import ReadOptions

__all__ = ["Loaded", "ReadOptions", "convert_column", "is_data_file", "load_table", "table_name"]

_MODULES = {
    "Loaded": "load",
    "ReadOptions": "options",
    "convert_column": "convert",
    "is_data_file": "files",
    "load_table": "load",
    "table_name": "files",
}


def __getattr__(name: str) -> Any:
    """Import on first use: every connection imports this package, and few read a file."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
