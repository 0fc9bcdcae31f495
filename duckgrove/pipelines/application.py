"""What an application declares: the sources it reads and the settings it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["id", "text", "date", "timestamp", "money", "number", "integer", "boolean"]


@dataclass(frozen=True)
class Column:
    """A column of a source. A required one must be in the file, though its cells may be blank."""

    name: str
    kind: Kind
    comment: str
    required: bool = True


@dataclass(frozen=True, eq=False)
class Source:
    """A table that users supply. With `keeps_extra`, their further columns are kept too.

    With `is_personal`, further columns that look private go no further than the source.
    `packaged` returns the CSV text that stands in until users supply a file of their own.
    """

    name: str
    comment: str
    columns: Sequence[Column]
    required: bool = True
    keeps_extra: bool = False
    is_personal: bool = False
    packaged: Callable[[], str] | None = None


class ApplicationSettings(BaseModel):
    """An application's table in duckgrove.toml. `init` writes each description as a comment."""

    model_config = ConfigDict(extra="forbid")

    as_of: date | None = Field(
        default=None,
        description="The day that counts as now. By default, the last day of activity in the data.",
    )


@dataclass(frozen=True)
class Application:
    """The steps under `sql/<name>/`, built when the required sources are there.

    `last_activity` is a Jinja query over `source()` for the default `as_of`. `next_steps` are the
    tables that the summary says to look at. `history` are the scores and forecasts whose earlier
    versions are kept, as those of every model are.
    """

    name: str
    sources: Sequence[Source]
    settings: type[ApplicationSettings]
    last_activity: str
    next_steps: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
