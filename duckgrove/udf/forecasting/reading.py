"""A table's rows as series."""

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.forecasting.known import Known
from duckgrove.udf.forecasting.outlook import Series
from duckgrove.udf.forecasting.request import DAY, Request
from duckgrove.udf.rows import Key, Rows, is_moment, is_number, is_scalar, rows_of_each

# DuckDB reads '01/02/19' as a day in the year 1.
_EARLIEST, _LATEST = np.array(["1600-01-01", "2999-12-31"], "datetime64[D]").astype(np.int64)
_MOST_KNOWN = 50


def read_series(rows: Rows, request: Request) -> tuple[list[Key], list[Series], list[Known]]:
    """Return each group's key and its rows in order of day, and the columns known in advance."""
    roles = {rows.resolve(name) for name in [request.day, request.value, *request.group_by]}
    days = _days(rows, request.day)
    if is_moment(rows[request.value].type):
        raise GroveError(f"Column '{request.value}' must hold numbers, not dates or times.")
    values = rows.numbers(request.value)
    group, keys = rows.groups(request.group_by)
    if request.known is None:
        last = np.full(len(keys), _EARLIEST)
        np.maximum.at(last, group, np.where(np.isnan(values), _EARLIEST, days))
        future = np.flatnonzero((days > last[group]) & (last[group] > _EARLIEST))
        others = [n for n in rows.names if n not in {*roles, DAY} and is_scalar(rows[n].type)]
        names = [n for n in others if rows[n].take(future).is_null(nan_is_null=True).false_count]
    else:
        names = [rows.resolve(name) for name in request.known]
    if len(names) > _MOST_KNOWN:
        raise GroveError(
            f"`known` takes up to {_MOST_KNOWN} columns, not {len(names)}. List fewer."
        )
    read = [_known(rows, name) for name in sorted(names)]
    known = np.column_stack([np.empty((rows.count, 0)), *(cells for _, cells in read)])
    order = np.argsort(days, kind="stable")
    members = (order[own] for own in rows_of_each(group[order], len(keys)))
    series = [Series(days[own], values[own], known[own]) for own in members]
    return keys, series, [column for column, _ in read]


def _days(rows: Rows, name: str) -> Ints:
    days = rows[DAY].cast(pa.int32()).cast(pa.int64()).fill_null(_LATEST + 1).to_numpy()
    bad = np.flatnonzero((days < _EARLIEST) | (days > _LATEST))
    if bad.size:
        given = rows[name].take(bad).cast(pa.large_string()).to_pylist()
        example = min("NULL" if text is None else repr(text) for text in given)
        raise GroveError(
            f"Column '{name}' must hold dates such as 2026-01-31, and {len(bad):,} of its rows "
            f"cannot be read as one, for example {example}."
        )
    return days


def _known(rows: Rows, name: str) -> tuple[Known, Floats]:
    kind = rows[name].type
    if is_number(kind) or is_moment(kind) or pa.types.is_boolean(kind):
        return Known(name, False), rows.numbers(name)
    codes = rows.codes(name)[0]
    return Known(name, True), np.where(codes < 0, np.nan, codes)
