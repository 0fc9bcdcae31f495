"""Checking the `options` struct of a SQL function."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from duckgrove.errors import GroveError, unknown

Chosen = TypeVar("Chosen", bound=BaseModel)


class Options(BaseModel):
    """The options of one function or algorithm. Each field has a description, for the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def parse_options(kind: type[Chosen], given: object) -> Chosen:
    """Turn a SQL struct, or NULL, into `kind`. A NULL field takes its default."""
    if not isinstance(given, dict | None):
        raise GroveError(f"options must be a struct such as {{name: value}}, not {given!r}.")
    fields = {str(name).lower(): value for name, value in (given or {}).items()}
    for name in fields:
        if name not in kind.model_fields:
            raise unknown("option", name, kind.model_fields)
    try:
        return kind(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise GroveError(reason) from None
        name = str(problem["loc"][0])
        raise GroveError(f"Option '{name}' cannot be {fields.get(name)}. {reason}.") from None
