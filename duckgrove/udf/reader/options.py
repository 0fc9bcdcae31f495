"""The settings that settle what a file leaves open."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from duckgrove.udf.options import Options

Kind = Literal["id", "text", "date", "timestamp", "time", "money", "number", "integer", "boolean"]


class ReadOptions(Options):
    """How to read one file or folder. An ordinary file needs none of these."""

    encoding: str | None = Field(default=None, description="The text encoding, such as 'gbk'.")
    separator: str | None = Field(
        default=None, min_length=1, max_length=1, description="The character between fields."
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        description="The row that holds the headers, from 1; 0 if there are none.",
    )
    sheet: str | list[str] | None = Field(default=None, description="The sheet or sheets to read.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year in dates such as 01/02/2019."
    )
    timezone: str | None = Field(
        default=None,
        description="The zone that times with an offset move to, such as 'Asia/Shanghai'.",
    )
    types: dict[str, Kind] = Field(default={}, description="Kinds for named columns.")
    bad_rows: Literal["fail", "skip"] = Field(
        default="fail", description="Whether a malformed row stops the reading or is set aside."
    )
    short_rows: Literal["fail", "pad"] = Field(
        default="fail",
        description="Whether a row with too few fields is malformed or ends in NULLs.",
    )
    totals: Literal["auto", "skip", "keep"] = Field(
        default="auto", description="Whether a row labelled as a total is set aside or is data."
    )
    overlap: Literal["fail", "keep"] = Field(
        default="fail", description="Whether files or sheets may repeat one another's rows."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"'{name}' is not an encoding; try 'utf-8' or 'gbk'") from None
        return name

    @field_validator("separator")
    @classmethod
    def _usable_separator(cls, separator: str | None) -> str | None:
        if separator in ('"', "\n", "\r"):
            raise ValueError("a quote or a line end cannot separate fields")
        return separator

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"'{name}' is not a time zone such as 'Asia/Shanghai'") from None
        return name
