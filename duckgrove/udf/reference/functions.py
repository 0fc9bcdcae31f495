"""The SQL function `grove_functions`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from duckgrove.udf.family import Family, Udf, records

_OPTIONS = records(dict.fromkeys(("name", "algorithms", "default", "description"), "varchar"))
_TEXTS = dict.fromkeys(("name", "arguments", "description", "example"), "varchar")


# As a planner, it would run when its macro is made, and every connection would import numba.
def list_functions(_one_row: Any) -> Any:
    import pyarrow as pa

    from duckgrove.udf.reference.listing import describe_functions

    return pa.array([list(map(asdict, describe_functions()))])


FAMILY = Family(
    [Udf(list_functions, records(_TEXTS | {"options": _OPTIONS}))],
    Path(__file__).with_name("macros.sql"),
)
