"""Train, score, forecast, recommend and optimise from plain SQL on DuckDB."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckgrove.udf.connection import connect, register

__all__ = ["connect", "register"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `duckgrove --help` does not wait for DuckDB.
    if name in __all__:
        from duckgrove.udf import connection

        return getattr(connection, name)
    raise AttributeError(f"module 'duckgrove' has no attribute {name!r}")
