"""DuckDB connections that have the functions."""

import itertools
import os
import weakref
from importlib import import_module

import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType

from duckgrove.udf import gathering
from duckgrove.udf.family import Family
from duckgrove.udf.stopping import watch_for_ctrl_c

FAMILIES = ("binning", "forecasting", "menus", "models", "reader", "recommenders", "reference")
_numbers = itertools.count()


def connect(
    path: str | os.PathLike[str] = ":memory:", read_only: bool = False
) -> duckdb.DuckDBPyConnection:
    """Open an ordinary DuckDB connection that has the functions."""
    connection = duckdb.connect(os.fspath(path), read_only=read_only)
    connection.execute("set autoinstall_known_extensions = false")
    return register(connection)


def register(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Add the functions to a connection or a cursor. Nothing is written into its database."""
    watch_for_ctrl_c()
    listed = connection.sql(
        "select function_name from duckdb_functions() where starts_with(function_name, '_grove_')"
    )
    present = {name for (name,) in listed.fetchall()}
    for udf in itertools.chain(gathering.UDFS, *(family.udfs for family in families())):
        name = f"_grove_{udf.function.__name__}"
        if name not in present:
            connection.create_function(
                name,
                udf.function,
                None,
                connection.sqltype(udf.returns),
                type=PythonUDFType.NATIVE if udf.planner else PythonUDFType.ARROW,
                null_handling=FunctionNullHandling.SPECIAL,
                side_effects=not udf.planner,
            )
    for family in families():
        connection.execute(family.macros.read_text(encoding="utf-8"))
    # DuckDB's own numbers for connections repeat from one database to the next.
    number = next(_numbers)
    connection.execute(f"create or replace temp macro _grove_connection() as {number}")
    weakref.finalize(connection, gathering.forget, number)
    return connection


def families() -> list[Family]:
    return [import_module(f"duckgrove.udf.{folder}.functions").FAMILY for folder in FAMILIES]
