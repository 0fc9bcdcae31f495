"""The SQL function `grove_functions`."""

from pathlib import Path

from duckgrove.udf.family import Family, Udf, records
from duckgrove.udf.quoting import literal

_OPTIONS = records(dict.fromkeys(("name", "algorithms", "default", "description"), "varchar"))


def plan_functions() -> str:
    from duckgrove.udf.reference.listing import describe_functions

    rows = ", ".join(
        f"({', '.join(map(literal, (each.name, each.arguments, each.description, each.example)))}, "
        f"{literal(each.options)}::{_OPTIONS})"
        for each in describe_functions()
    )
    columns = "name, arguments, description, example, options"
    return f"from (values {rows}) as _grove_functions({columns})"


FAMILY = Family([Udf(plan_functions, planner=True)], Path(__file__).with_name("macros.sql"))
