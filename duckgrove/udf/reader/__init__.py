"""The one reader of users' files, behind both the build and SQL's `read_table`."""

from duckgrove.udf.reader.files import is_data_file, table_name
from duckgrove.udf.reader.load import Loaded, load_table
from duckgrove.udf.reader.options import ReadOptions

__all__ = ["Loaded", "ReadOptions", "is_data_file", "load_table", "table_name"]
