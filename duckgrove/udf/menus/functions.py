"""The optimisers' planners, and the UDFs that they call."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf import planning
from duckgrove.udf.family import Family, Udf, records
from duckgrove.udf.menus.options import (
    MAX_DAYS,
    MAX_DISHES,
    MAX_PLANS,
    MenuOptions,
    PortionOptions,
    PortionRequest,
    WeekRequest,
)
from duckgrove.udf.options import parse_options
from duckgrove.udf.quoting import literal
from duckgrove.udf.rows import Rows, one_list
from duckgrove.udf.stopping import stop_flag, stoppable

_RESULT = {
    "key": "varchar[]",
    **dict.fromkeys(["plan", "generation", "day"], "integer"),
    **dict.fromkeys(["meal", "item", "status"], "varchar"),
    **dict.fromkeys(["grams", "error"], "double"),
}
_VIEWS = {
    "portions": ["plan", "item", "grams", "error", "status"],
    "convergence": ["generation", "error"],
    "pool": ["day", "meal", "item"],
    "menu": ["day", "meal", "item", "grams", "status"],
}


def plan_portions(
    view: Any,
    foods: object,
    targets: object,
    dishes: object,
    plans: object,
    group_by: object,
    options: object,
) -> str:
    request = PortionRequest(
        view=view,
        group_by=planning.names("group_by", group_by),
        dishes=planning.whole_number("dishes", dishes, 1, MAX_DISHES),
        plans=planning.whole_number("plans", plans, 1, MAX_PLANS),
        options=parse_options(PortionOptions, options),
    )
    if (request.options.min_dishes or 0) > request.dishes:
        raise GroveError(f"Option 'min_dishes' cannot be above `dishes`, which is {dishes}.")
    return _plan("portions", request, {"foods": foods, "targets": targets})


def plan_week(
    view: Any,
    foods: object,
    targets: object,
    per_meal: object,
    days: object,
    group_by: object,
    options: object,
) -> str:
    request = WeekRequest(
        view=view,
        group_by=planning.names("group_by", group_by),
        per_meal=planning.whole_number("per_meal", per_meal, 1, 1000),
        days=planning.whole_number("days", days, 1, MAX_DAYS),
        options=parse_options(MenuOptions, options),
    )
    # An empty table stands in for a list of allowed items that was not given.
    allowed = request.options.allowed or f"(select 1 as {planning.NO_KEY} where false)"
    return _plan("weeks", request, {"foods": foods, "targets": targets, "allowed": allowed})


@stoppable
def portions(
    foods: pa.Array,
    food_schema: pa.Array,
    targets: pa.Array,
    target_schema: pa.Array,
    plan: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    stop = stop_flag()
    from duckgrove.udf.menus.portions import portion_table

    request = PortionRequest.model_validate_json(plan[0].as_py())
    tables = Rows.whole(foods, food_schema, "foods"), Rows.whole(targets, target_schema, "targets")
    return _listed(portion_table(*tables, request, threads[0].as_py(), stop))


@stoppable
def weeks(
    foods: pa.Array,
    food_schema: pa.Array,
    targets: pa.Array,
    target_schema: pa.Array,
    allowed: pa.Array,
    allowed_schema: pa.Array,
    plan: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    stop = stop_flag()
    from duckgrove.udf.menus.planner import week_table

    request = WeekRequest.model_validate_json(plan[0].as_py())
    tables = Rows.whole(foods, food_schema, "foods"), Rows.whole(targets, target_schema, "targets")
    # No rows here means that nothing is allowed, never that everything is.
    listed = Rows.gathered(allowed, allowed_schema) if request.options.allowed else None
    return _listed(week_table(*tables, listed, request, threads[0].as_py(), stop))


def _listed(groups: list[dict[str, list[Any]]]) -> pa.Array:
    """Join the groups' columns, which are lists of one length, into the UDF's result."""
    count = sum(len(group["key"]) for group in groups)
    columns = {
        name: pa.array([value for group in groups for value in group[name]])
        if groups and name in groups[0]
        else pa.nulls(count)
        for name in _RESULT
    }
    return one_list(pa.table(columns))


def _plan(udf: str, request: PortionRequest | WeekRequest, tables: dict[str, object]) -> str:
    keys, outputs = request.group_by, _VIEWS[request.view]
    sources = [planning.relation(argument, table) for argument, table in tables.items()]
    rows = ", ".join(map(planning.whole_table, sources))
    call = f"_grove_{udf}({rows}, {literal(request.model_dump_json())}, {planning.THREADS})"
    types = ""
    for source in reversed(sources):
        types = planning.typed_nulls(
            source, [*keys, *{"item", "meal"}.intersection(outputs)], types
        )
    fields = {
        name: f"cast_to_type(_grove_result.{name}, _grove_types.{name})"
        if name in ("item", "meal")
        else f"_grove_result.{name}"
        for name in outputs
    }
    return planning.behind_keys(call, fields, keys, types)


FAMILY = Family(
    [
        Udf(plan_portions, planner=True),
        Udf(plan_week, planner=True),
        Udf(portions, records(_RESULT)),
        Udf(weeks, records(_RESULT)),
    ],
    Path(__file__).with_name("macros.sql"),
)
