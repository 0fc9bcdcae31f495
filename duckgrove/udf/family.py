"""What a folder of SQL functions hands to `register`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Udf:
    """A module-level function, registered as `_grove_<its name>` with untyped parameters.

    A `planner` takes Python values and returns the SQL that a macro runs through `query()`. Any
    other takes and returns Arrow arrays, and does not run under `explain`. Both are called on NULL.
    """

    function: Callable[..., Any]
    returns: str = "varchar"
    planner: bool = False


@dataclass(frozen=True)
class Family:
    """Python functions, and the file of table macros that users call them through."""

    udfs: Sequence[Udf]
    macros: Path


def records(fields: dict[str, str]) -> str:
    """Return the SQL type of a list of structs with these fields."""
    return "struct(" + ", ".join(f'"{name}" {kind}' for name, kind in fields.items()) + ")[]"
