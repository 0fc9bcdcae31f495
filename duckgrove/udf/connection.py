"""DuckDB connections that have the functions."""

import os
from importlib import import_module

import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType

from duckgrove.udf.family import Family
from duckgrove.udf.stopping import watch_for_ctrl_c

FAMILIES = ("binning", "forecasting", "menus", "models", "reader", "recommenders", "reference")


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
    for folder in FAMILIES:
        family: Family = import_module(f"duckgrove.udf.{folder}.functions").FAMILY
        for udf in family.udfs:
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
        connection.execute(family.macros.read_text(encoding="utf-8"))
    return connection
