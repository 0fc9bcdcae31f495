"""The settings that settle what a file leaves open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["id", "text", "date", "timestamp", "time", "money", "number", "integer", "boolean"]


class ReadOptions(BaseModel):
    """How to read one file or folder. An ordinary file needs none of these."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: str | None = Field(None, description="The text encoding, such as 'gbk'.")
    separator: str | None = Field(
        None, min_length=1, max_length=1, description="The character between fields."
    )
    header_row: int | None = Field(
        None, ge=0, description="The row that holds the headers, from 1; 0 if there are none."
    )
    sheet: str | list[str] | None = Field(None, description="The sheet or sheets to read.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="The order of day, month and year in dates such as 01/02/2019."
    )
    timezone: str | None = Field(
        None, description="The zone that times with an offset move to, such as 'Asia/Shanghai'."
    )
    types: dict[str, Kind] = Field({}, description="Kinds for named columns.")
    bad_rows: Literal["fail", "skip"] = Field(
        "fail", description="Whether a malformed row stops the reading or is set aside."
    )
    totals: Literal["skip", "keep"] = Field(
        "skip", description="Whether rows labelled as totals are set aside or are data."
    )
