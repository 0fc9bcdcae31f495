"""`forecast` and `backtest`: their planners, and the UDF that both call."""

from pathlib import Path

import pyarrow as pa

from duckgrove.udf import planning
from duckgrove.udf.family import Family, Udf, records
from duckgrove.udf.forecasting.request import DAY, Request
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.rows import Rows, one_list
from duckgrove.udf.stopping import stop_flag, stoppable

_RESULT = {
    "key": "varchar[]",
    "day": "date",
    **dict.fromkeys(["forecast", "lower", "upper"], "double"),
    **dict.fromkeys(["method", "status", "note"], "varchar"),
    "origin": "date",
    "actual": "double",
}


def plan_forecast(
    data: object,
    day: object,
    value: object,
    horizon: object,
    known: object,
    group_by: object,
    options: object,
) -> str:
    request = Request.from_arguments(day, value, horizon, known, group_by, options)
    return _plan(data, request, list(_RESULT)[2:-2])


def plan_backtest(
    data: object,
    day: object,
    value: object,
    horizon: object,
    origins: object,
    known: object,
    group_by: object,
    options: object,
) -> str:
    request = Request.from_arguments(day, value, horizon, known, group_by, options)
    return _plan(data, request.with_origins(origins), list(_RESULT)[2:])


@stoppable
def forecast_series(
    listed: pa.Array, schema: pa.Array, plan: pa.Array, threads: pa.Array
) -> pa.Array:
    from duckgrove.udf.forecasting.tables import forecast_table

    request = Request.model_validate_json(plan[0].as_py())
    rows = Rows.whole(listed, schema)
    return one_list(forecast_table(rows, request, threads[0].as_py(), stop_flag()))


def _plan(data: object, request: Request, outputs: list[str]) -> str:
    keys, source = request.group_by, planning.relation("data", data)
    planning.refuse_taken([request.day], outputs)
    needed = [request.day, request.value, *keys, *(request.known or [])]
    # DuckDB reads the dates, since only it knows the session's time zone. The empty column lets
    # a misspelt name bind, so that the UDF can offer the nearest.
    day = identifier(request.day)
    dated = f"""(
        select _grove_dated.* from (select '' as {day}), lateral (
            select *, try_cast({day}::varchar as date) as {DAY} from {source}
        ) as _grove_dated
    )"""
    columns = "*" if request.known is None else planning.columns_among([*needed, DAY])
    rows = planning.whole_table(dated, columns)
    call = (
        f"_grove_forecast_series({rows}, {literal(request.model_dump_json())}, {planning.THREADS})"
    )
    fields = {request.day: "_grove_result.day"} | {n: f"_grove_result.{n}" for n in outputs}
    return planning.behind_keys(call, fields, keys, planning.typed_nulls(source, keys))


FAMILY = Family(
    [
        Udf(plan_forecast, planner=True),
        Udf(plan_backtest, planner=True),
        Udf(forecast_series, records(_RESULT)),
    ],
    Path(__file__).with_name("macros.sql"),
)
