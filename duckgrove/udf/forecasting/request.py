"""The arguments and options of `forecast` and `backtest`, checked."""

import datetime

from pydantic import BaseModel, Field, field_validator

from duckgrove.errors import GroveError, unknown
from duckgrove.udf import planning
from duckgrove.udf.options import Options, parse_options

# The column in which the planner passes each row's date.
DAY = "_grove_day"
METHODS = ("blend", "gaussian_process", "xgboost", "tuned_forest", "ridge", "svm", "same_weekday")
MOST_STEPS = 1_000
_USUAL_ORIGINS, _MOST_ORIGINS = 4, 1_000


class ForecastOptions(Options):
    method: str = Field("blend", description="What makes the forecast.")
    country: str | None = Field(None, description="Whose public holidays apply, such as 'CN'.")
    coverage: float = Field(0.8, gt=0, lt=1, description="The share of days inside the interval.")
    max_trees: int = Field(60, ge=30, le=3_000, description="The forest search's coarse limit.")

    @field_validator("method")
    @classmethod
    def _is_a_method(cls, method: str) -> str:
        if method.lower() not in METHODS:
            raise unknown("method", method, METHODS)
        return method.lower()


class Request(BaseModel):
    """One call. `known` is None when the future rows decide it, and `origins` for a forecast."""

    day: str
    value: str
    horizon: int
    known: list[str] | None
    group_by: list[str]
    options: ForecastOptions
    origins: int | list[datetime.date] | None = None

    @classmethod
    def from_arguments(
        cls,
        day: object,
        value: object,
        horizon: object,
        known: object,
        group_by: object,
        options: object,
    ) -> "Request":
        request = cls(
            day=planning.name("day", day),
            value=planning.name("value", value),
            horizon=planning.whole_number("horizon", horizon, 1, MOST_STEPS),
            known=None if known is None else planning.names("known", known),
            group_by=planning.names("group_by", group_by),
            options=parse_options(ForecastOptions, options),
        )
        roles = [request.day, request.value, *request.group_by, *(request.known or [])]
        lowered = [name.lower() for name in roles]
        for name in roles:
            if lowered.count(name.lower()) > 1:
                raise GroveError(
                    f"Column '{name}' can be only one of `day`, `value`, `known` and `group_by`."
                )
        return request

    def with_origins(self, origins: object) -> "Request":
        """Return the request for a backtest from a number of origins, or from these dates."""
        chosen: int | list[datetime.date]
        if isinstance(origins, list | tuple | str | datetime.date):
            listed = origins if isinstance(origins, list | tuple) else [origins]
            chosen = sorted(set(map(_date, listed)))
            if not 1 <= len(chosen) <= _MOST_ORIGINS:
                raise GroveError(f"`origins` must list from 1 to {_MOST_ORIGINS:,} dates.")
        else:
            count = _USUAL_ORIGINS if origins is None else origins
            chosen = planning.whole_number("origins", count, 1, _MOST_ORIGINS)
        return self.model_copy(update={"origins": chosen})


def _date(origin: object) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(origin)).date()
    except ValueError:
        raise GroveError(
            f"`origins` must be a count or a list of dates such as '2026-01-31'; got {origin!r}."
        ) from None
