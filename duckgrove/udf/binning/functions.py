"""`discretize`, which is window functions alone, so that it spills and keeps the value's type."""

from pathlib import Path

import pyarrow as pa

from duckgrove.errors import unknown
from duckgrove.udf import planning
from duckgrove.udf.family import Family, Udf
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.rows import Rows

MAX_BINS = 10_000
_ADDED = ["bin", "bin_low", "bin_high"]


def plan_discretize(
    data: object, value: object, bins: object, method: object, group_by: object
) -> str:
    count = planning.whole_number("bins", bins, 1, MAX_BINS)
    chosen = planning.name("method", method, "a method").lower()
    if chosen not in _METHODS:
        raise unknown("method", chosen, _METHODS)
    binned, groups = planning.name("value", value), planning.names("group_by", group_by)
    column = _finite(binned, takes_dates=chosen == "quantile")
    keys = ", ".join(map(identifier, groups)) or "null"
    source, named = planning.relation("data", data), planning.names("value", [binned, *groups])
    # A misspelt name binds to a blank, so that the UDF can offer the nearest.
    blanks = ", ".join(f"0 as {identifier(name)}" for name in named)
    inner = [*_ADDED, "_grove_value", "_grove_group", "_grove_place", "_grove_bin"]
    # Binning distinct values, and joining them back, keeps wide rows out of the sorts.
    return f"""
        with _grove_rows as (
            select _grove_read.* from (select {blanks}), lateral (
                select *, {column} as _grove_value,
                    row({keys}) as _grove_group, row_number() over () as _grove_place
                from {source}
            ) as _grove_read
            union all by name
            select null as _grove_place
            where not _grove_has_columns({literal(named)}, {planning.schema(source)})
        ),
        _grove_values as (
            select _grove_group, _grove_value, count(*) as _grove_count
            from _grove_rows where _grove_value is not null group by all
        ),
        _grove_bins as (
            select _grove_group, _grove_value, {{'bin': bin::integer, 'bin_low': bin_low,
                'bin_high': bin_high}} as _grove_bin
            from ({_METHODS[chosen].format(bins=count)})
        )
        select {planning.columns_except(inner)}, unnest(_grove_bin)
        from _grove_rows left join _grove_bins using (_grove_group, _grove_value)
        order by _grove_place
    """


def has_columns(names: pa.Array, schema: pa.Array) -> pa.Array:
    table = Rows.gathered(pa.nulls(1), schema)
    return pa.repeat(all(map(table.resolve, names[0].as_py())), len(names))


def _finite(name: str, takes_dates: bool) -> str:
    """Return SQL for a column without NaN or infinity. It binds on any type, and refuses some."""
    column = identifier(name)
    kinds = "numbers or dates" if takes_dates else "numbers"
    refusal = literal(f"Column '{name}' must hold {kinds} for this method, and is ")
    return f"""case
        when regexp_full_match(typeof({column}), 'U?[A-Z]*INT(EGER)?|DECIMAL.*') then {column}
        when typeof({column}) in ('FLOAT', 'DOUBLE')
            then if(isfinite(try_cast({column} as double)), {column}, null)
        when {takes_dates} and regexp_full_match(typeof({column}), 'DATE|TIMESTAMP.*')
            then if(isfinite(try_cast({column} as date)), {column}, null)
        else error({refusal} || typeof({column}) || '. Cast it.')
    end"""


# A run of equal values goes whole to the bin that its middle falls in.
_QUANTILE = """
    select *, min(_grove_value) over same_bin as bin_low,
        max(_grove_value) over same_bin as bin_high
    from (
        select *, dense_rank() over (partition by _grove_group order by slot) as bin
        from (
            select *, if(
                count(*) over everything <= {bins},
                row_number() over rising,
                (2 * sum(_grove_count) over rising - _grove_count) * {bins}
                    // (2 * sum(_grove_count) over everything)
            ) as slot
            from _grove_values
            window everything as (partition by _grove_group),
                rising as (partition by _grove_group order by _grove_value)
        )
    )
    window same_bin as (partition by _grove_group, bin)
"""
_WIDTH = """
    select *, lowest + span * (bin - 1) / {bins} as bin_low,
        lowest + span * bin / {bins} as bin_high
    from (
        select *, least({bins}, 1 + if(
            span = 0, 0, floor(round((_grove_value::double - lowest) * {bins} / span, 9))
        )) as bin
        from (
            select *, min(_grove_value::double) over everything as lowest,
                max(_grove_value::double) over everything - lowest as span
            from _grove_values
            window everything as (partition by _grove_group)
        )
    )
"""
_METHODS = {"quantile": _QUANTILE, "width": _WIDTH}

FAMILY = Family(
    [Udf(plan_discretize, planner=True), Udf(has_columns, "boolean")],
    Path(__file__).with_name("macros.sql"),
)
