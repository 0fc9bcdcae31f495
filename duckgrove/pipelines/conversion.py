"""SQL that turns a column of any type into one of a source's kinds, or NULL where it cannot."""

import re

from duckgrove.pipelines.application import Kind

SQL_TYPES: dict[Kind, str] = {
    "id": "varchar",
    "text": "varchar",
    "date": "date",
    "timestamp": "timestamp",
    "money": "decimal(18, 4)",
    "number": "double",
    "integer": "bigint",
    "boolean": "boolean",
}
WORDING: dict[Kind, str] = {
    "id": "an exact id",
    "text": "text",
    "date": "a date",
    "timestamp": "a date and time",
    "money": "an amount of money",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
}
_FLOATS = ("DOUBLE", "FLOAT")
_YES = "'true', 't', 'yes', 'y', '1', '1.0', '是'"
_NO = "'false', 'f', 'no', 'n', '0', '0.0', '否'"


def filled(column: str, sql_type: str) -> str:
    """Return SQL for a column in which blank text and NaN are NULL."""
    if sql_type in _FLOATS:
        return f"nullif({column}, 'nan'::{sql_type})"
    if _is_number(sql_type) or _is_moment(sql_type):
        return column
    return f"nullif(trim({column}::varchar, ' \t\r\n\u00a0\u3000'), '')"


def converted(column: str, sql_type: str, kind: Kind) -> str:
    """Return SQL for a column as `kind`. DuckDB's own casts would round 2.7 and guess at dates."""
    value = filled(column, sql_type)
    text = f"{value}::varchar"
    match kind:
        case "id" | "text":
            return _as_text(value, sql_type, kind)
        case "boolean":
            lowered = f"lower({text})"
            return f"case when {lowered} in ({_YES}) then true when {lowered} in ({_NO}) then false end"
        case "date" | "timestamp":
            if _is_moment(sql_type):
                return f"case when isfinite({value}) then {value}::{kind} end"
            return rf"""case
                when regexp_full_match({text}, '\d{{8}}') then try_strptime({text}, '%Y%m%d')
                when regexp_matches({text}, '^\d{{4}}[-/]') then try_cast({text} as timestamp)
            end::{kind}"""
    if not _is_number(sql_type):
        value = rf"nullif(regexp_extract({text}, '^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$'), '')"
    number = f"try_cast({value} as double)"
    is_valid = f"{number} = floor({number})" if kind == "integer" else f"isfinite({number})"
    return f"case when {is_valid} then try_cast({value} as {SQL_TYPES[kind]}) end"


def _as_text(value: str, sql_type: str, kind: Kind) -> str:
    text = f"{value}::varchar"
    if sql_type in _FLOATS or sql_type.startswith("DECIMAL"):
        text = rf"regexp_replace({text}, '\.0+$', '')"
    elif kind == "id" and not _is_number(sql_type):
        text = rf"if(ends_with({text}, '.0'), regexp_replace({text}, '^(\d+)\.0$', '\1'), {text})"
    if kind == "id" and sql_type in _FLOATS:
        # Past this, a float has lost digits and two ids may have become one.
        exact = 2**53 if sql_type == "DOUBLE" else 2**24
        return f"case when abs({value}) < {exact} then {text} end"
    return text


def _is_number(sql_type: str) -> bool:
    return bool(
        re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|FLOAT|DECIMAL\(.*\)", sql_type)
    )


def _is_moment(sql_type: str) -> bool:
    return bool(re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", sql_type))
