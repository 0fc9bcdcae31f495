"""A call from end to end: choose each series' origins, forecast from them, and list the results."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from duckgrove.udf.arrays import Flags, Ints
from duckgrove.udf.forecasting import methods
from duckgrove.udf.forecasting.calendars import Calendar, load_calendar
from duckgrove.udf.forecasting.outlook import Outlook, Series, coming_days, look_out
from duckgrove.udf.forecasting.reading import read_series
from duckgrove.udf.forecasting.regressors import Regressor, tuned_forest
from duckgrove.udf.forecasting.request import MOST_STEPS, Request
from duckgrove.udf.forecasting.steps import DAILY, Step, find_step, written
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Rows

# Fewer days than this can fall a week or a month apart by chance.
_DAYS_TO_TELL_A_STEP = 6
_SCHEMA = pa.schema(
    {
        "day": pa.date32(),
        **dict.fromkeys(["forecast", "lower", "upper"], pa.float64()),
        **dict.fromkeys(["method", "status", "note"], pa.string()),
        "origin": pa.date32(),
        "actual": pa.float64(),
    }
)


class Case(NamedTuple):
    """One series at one origin: `past` rows of history, then those to forecast. Or why not."""

    group: int
    series: Series
    past: int = 0
    origin: int | None = None
    status: str = "ok"

    @property
    def valued(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.series.values[: self.past])))


def forecast_table(rows: Rows, request: Request, threads: int, stop: Flags) -> pa.Table:
    keys, all_series, columns = read_series(rows, request)
    options, steps = request.options, _steps(all_series)
    first = min(int(series.days[0]) for series in all_series)
    last = max(int(series.days[-1]) for series in all_series)
    reach = min(request.horizon * max(step.span for step in steps), 36_500)
    calendar = load_calendar(options.country, first, last + int(reach))
    cases = _cases(all_series, steps, request, calendar)

    def outlook_of(case: Case) -> Outlook:
        return look_out(case.series, case.past, steps[case.group], columns, calendar)

    # A forest is searched for once a series, at its earliest origin, which later ones may know.
    earliest = {
        case.group: case
        for case in reversed(cases)
        if options.method == "tuned_forest" and case.valued >= methods.LEAST_ROWS_TO_LEARN
    }

    def search(case: Case) -> Regressor:
        share = max(1, threads // len(earliest))
        return tuned_forest(outlook_of(case), options.max_trees, share, stop)

    def answer(case: Case) -> dict[str, list[Any]]:
        if case.status != "ok":
            refusal = dict.fromkeys(_SCHEMA.names) | {"status": case.status, "origin": case.origin}
            return {name: [cell] for name, cell in refusal.items()}
        outlook = outlook_of(case)
        made = methods.forecast(outlook, options, forests.get(case.group))
        actual = case.series.values[case.past :]
        shown = np.flatnonzero(~np.isnan(actual) | (request.origins is None))
        amounts = zip(["forecast", "lower", "upper"], made[:3], strict=True)
        return {name: outlook.amounts(scaled)[shown].tolist() for name, scaled in amounts} | {
            "day": case.series.days[case.past :][shown].tolist(),
            "method": [made.method] * len(shown),
            "status": ["ok"] * len(shown),
            "note": [outlook.notes[place] for place in shown],
            "origin": [case.origin] * len(shown),
            "actual": actual[shown].tolist(),
        }

    with quiet_libraries():
        forests = dict(zip(earliest, spread(search, list(earliest.values()), threads), strict=True))
        answers = spread(answer, cases, threads)
    cells = {name: [cell for part in answers for cell in part[name]] for name in _SCHEMA.names}
    groups = np.repeat([case.group for case in cases], [len(part["day"]) for part in answers])
    key = pa.array(keys, pa.list_(pa.string())).take(groups)
    return pa.table(cells, _SCHEMA).add_column(0, "key", key)


def _steps(all_series: list[Series]) -> list[Step]:
    """Return each series' step. One with few days takes that of most rows."""
    distinct = [np.unique(series.days) for series in all_series]
    own = [find_step(days) if len(days) > 1 else DAILY for days in distinct]
    votes: Counter[Step] = Counter()
    for step, days in zip(own, distinct, strict=True):
        votes[step] += len(days) - 1
    usual = votes.most_common(1)[0][0]
    return [
        step if len(days) >= _DAYS_TO_TELL_A_STEP or step.span < usual.span else usual
        for step, days in zip(own, distinct, strict=True)
    ]


def _cases(
    all_series: list[Series], steps: list[Step], request: Request, calendar: Calendar
) -> list[Case]:
    """Return the cases in order of group and origin. Every series has at least one."""
    valued = [series.days[~np.isnan(series.values)] for series in all_series]
    latest: dict[Step, Ints] = {}
    for step, days in zip(steps, valued, strict=True):
        if days.size and (step not in latest or days[-1] > latest[step][-1]):
            latest[step] = days
    cases = []
    for group, (series, step, days) in enumerate(zip(all_series, steps, valued, strict=True)):
        if status := _fault(series, len(days), request):
            cases.append(Case(group, series, status=status))
        elif request.origins is None:
            cases.append(_future_case(group, series, step, request.horizon, calendar))
        else:
            cases += _past_cases(group, series, step, _windows(request, step, latest[step]))
    return cases


def _fault(series: Series, valued: int, request: Request) -> str | None:
    repeated = series.days[1:][np.diff(series.days) == 0]
    if repeated.size:
        return (
            f"duplicate days, first {written(repeated[0])}: sum '{request.value}' by day, "
            "or tell the series apart with `group_by`"
        )
    if not valued:
        return f"no values: '{request.value}' is NULL in every row"
    return _too_few(valued)


def _too_few(valued: int) -> str | None:
    if valued >= methods.LEAST_ROWS:
        return None
    return f"too few rows: {valued} with a value, and {methods.LEAST_ROWS} are needed"


def _future_case(group: int, series: Series, step: Step, horizon: int, calendar: Calendar) -> Case:
    past = int(np.flatnonzero(~np.isnan(series.values))[-1]) + 1
    if past == len(series.days):
        coming = coming_days(series.days, step, horizon, calendar)
        series = Series(
            np.append(series.days, coming),
            np.pad(series.values, (0, len(coming)), constant_values=np.nan),
            np.pad(series.known, ((0, len(coming)), (0, 0)), constant_values=np.nan),
        )
    elif series.days[-1] - series.days[past - 1] > MOST_STEPS * step.span:
        status = f"too far ahead: {written(series.days[-1])} is over {MOST_STEPS:,} steps away"
        return Case(group, series, status=status)
    return Case(group, series, past)


def _windows(request: Request, step: Step, days: Ints) -> list[tuple[int, int]]:
    """Return each origin, with the last day forecast from it."""
    if isinstance(request.origins, int):
        edges = step.moved(days, np.arange(-request.origins, 1) * request.horizon)
        return list(zip(edges[:-1].tolist(), [*edges[1:-1].tolist(), int(days[-1])], strict=True))
    origins = np.array(request.origins, "datetime64[D]").astype(np.int64)
    ahead = np.array([request.horizon])
    return [(int(day), int(step.moved(np.array([day]), ahead)[0])) for day in origins]


def _past_cases(
    group: int, series: Series, step: Step, windows: list[tuple[int, int]]
) -> list[Case]:
    cases = []
    for origin, last in windows:
        past, end = np.searchsorted(series.days, [origin, last], "right").tolist()
        if not np.isnan(series.values[past:end]).all():
            case = Case(group, Series._make(part[:end] for part in series), past, origin)
            cases.append(case._replace(status=_too_few(case.valued) or "ok"))
    return cases or [Case(group, series, status="no values in the horizon of any origin")]
