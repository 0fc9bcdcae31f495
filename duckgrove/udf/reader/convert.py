"""A column of any type as one of the kinds that a source's contract asks for."""

import re

import duckdb

from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader.casts import SQL_TYPES, TextColumn, convert_to_kind, misfit
from duckgrove.udf.reader.options import Kind, ReadOptions
from duckgrove.udf.reader.traits import Profile, profile


def convert_column(
    connection: duckdb.DuckDBPyConnection,
    relation: str,
    column: str,
    kind: Kind,
    options: ReadOptions | None = None,
    label: str | None = None,
) -> str:
    """Return a SQL expression for a column of `relation` (a SQL name or subquery) as a kind.

    Blanks and markers such as NA become NULL. Any other value that does not fit raises a
    GroveError that names `label` (by default the relation), the column and the value.
    """
    options = options or ReadOptions()
    name, target = identifier(column), SQL_TYPES[kind]
    [(_, own, *_)] = connection.execute(f"describe select {name} from {relation}").fetchall()
    cell = f"{name}::varchar"
    if own == "TIMESTAMP WITH TIME ZONE" and kind in ("date", "timestamp") and options.timezone:
        return f"timezone({literal(options.timezone)}, {name})::{target}"
    is_day = own == "DATE" or (own.startswith("TIMESTAMP") and "ZONE" not in own)
    if kind == "text" and own != "VARCHAR":
        return cell
    if (is_day and kind in ("date", "timestamp")) or (
        own.lower() == target != "varchar" and own != "DOUBLE"
    ):
        return f"{name}::{target}"
    is_number = re.fullmatch(r"DOUBLE|FLOAT|DECIMAL\(.*\)|\w*INT(EGER)?", own)
    label = label or relation
    if is_number and kind in ("money", "number", "integer", "id"):
        value = f"nullif({name}, 'nan'::{own})" if own in ("DOUBLE", "FLOAT") else name
        whole = f"case when {value} % 1 = 0 then try_cast({value} as hugeint) end"
        converted = {
            "id": f"coalesce(({whole})::varchar, {value}::varchar)",
            "integer": f"try_cast({whole} as bigint)",
        }.get(kind, f"try_cast({value} as {target})")
        text = TextColumn(label, column, cell, Profile())
        _refuse_misfits(
            connection, relation, text, f"{value} is not null and {converted} is null", kind
        )
        return converted
    profiled = {} if kind in ("id", "text") else profile(connection, relation, {"c": cell})
    text = TextColumn(label, column, cell, profiled.get("c", Profile()))
    return checked_conversion(connection, relation, text, kind, options)


def checked_conversion(
    connection: duckdb.DuckDBPyConnection,
    relation: str,
    column: TextColumn,
    kind: Kind,
    options: ReadOptions,
) -> str:
    """Return SQL that converts a profiled column to a kind, once every value is seen to fit."""
    converted = convert_to_kind(column, kind, options)
    _refuse_misfits(connection, relation, column, misfit(column.cell, converted, kind), kind)
    return converted


def _refuse_misfits(
    connection: duckdb.DuckDBPyConnection, relation: str, column: TextColumn, test: str, kind: Kind
) -> None:
    query = f"select count(*), min({column.cell}) from {relation} where {test}"
    [(count, example)] = connection.execute(query).fetchall()
    if count:
        expected = {
            "id": "an id: a spreadsheet has rounded it. Export the column as text",
            "money": "an amount of money",
            "integer": "a whole number",
            "boolean": "true or false",
        }.get(kind, f"a {kind}")
        others = f" {count:,} rows have such a value." if count > 1 else ""
        raise column.error(f"'{example[:60]}' is not {expected}.{others}")
