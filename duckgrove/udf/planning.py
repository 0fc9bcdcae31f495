"""Pieces of the SQL that planners return. Inner names start with `_grove`, to catch no user's."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.udf.memory import DUCKDB_LIMIT
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.stopping import watch_for_ctrl_c

# A struct cannot be empty, so every struct of group keys has this field too.
NO_KEY = "_grove_no_key"
THREADS = "current_setting('threads')::integer"
_subqueries = itertools.count()


def relation(argument: str, value: object) -> str:
    """Return SQL for a table, view, CTE, file or parenthesised query named by an argument."""
    from duckgrove.udf.reader import is_data_file

    source = name(argument, value, "a table, a file or a query in parentheses").strip()
    if source.startswith("("):
        return f"({source}\n)"
    if source.split()[0].lower() in ("select", "from", "with") and " " in source:
        raise GroveError(f"Put the query in `{argument}` in parentheses: '(select ...)'.")
    path = Path(source)
    # DuckDB's own guess at a text file can lose rows. Parquet needs no guessing.
    if is_data_file(path) and path.suffix.lower() != ".parquet":
        return f"read_table({literal(source)})"
    return f"query_table({literal(source)})"


def name(argument: str, value: object, meaning: str = "a column") -> str:
    """Return an argument that must be one name."""
    if not isinstance(value, str) or not value.strip():
        raise GroveError(f"`{argument}` must name {meaning}, in single quotes; got {value!r}.")
    return value


def names(argument: str, value: object) -> list[str]:
    """Return an argument that lists columns. One name alone will do, and NULL is none."""
    listed = value if isinstance(value, list | tuple) else [] if value is None else [value]
    checked = [name(argument, item) for item in listed]
    return list({item.lower(): item for item in checked}.values())


def whole_number(argument: str, value: object, lowest: int, highest: int) -> int:
    """Return an argument that must be a whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, int) or not lowest <= value <= highest:
        raise GroveError(
            f"`{argument}` must be a whole number from {lowest} to {highest:,}; got {value}."
        )
    return value


def columns_except(dropped: Iterable[str]) -> str:
    """Return a star expression without these columns, whether or not they are there."""
    return f"columns(lambda _grove_name: lower(_grove_name) not in {_lowered(dropped)})"


def columns_among(kept: Iterable[str]) -> str:
    """Return a star expression, for `whole_table`, of those of these columns that are there."""
    return f"columns(lambda _grove_name: lower(_grove_name) in {_lowered([*kept, NO_KEY])})"


def whole_table(source: str, columns: str = "*") -> str:
    """Return two UDF arguments, for `Rows`: the ticket of its rows (NULL if none), and the schema."""
    # Whatever takes a whole table may take long.
    watch_for_ctrl_c()
    # With the blank, a choice that matches no column still binds, and the UDF can name the nearest.
    chosen = f"select {columns} from (select *, null::boolean as {NO_KEY} from {source})"
    # DuckDB would run equal subqueries once, and a ticket serves once.
    ticket = f"""(
        select _grove_ticket(_grove_connection(), current_query_id(), {DUCKDB_LIMIT})
        from (select {next(_subqueries)})
    )"""
    rows = f"(select max(_grove_gather({ticket}, _grove_row)) from ({chosen}) as _grove_row)"
    return f"{rows}, {schema(source)}"


def schema(source: str) -> str:
    """Return SQL for a list of each column's name and type."""
    return f"(select list([column_name, column_type]) from (describe from {source}))"


def typed_nulls(source: str, columns: Sequence[str], fallback: str | None = None) -> str:
    """Return a one-row relation whose columns have the types that they have in `source`.

    A column that `source` lacks has its type in `fallback`, which is another such relation. With
    none it still binds, so that the UDF can name the nearest one.
    """
    quoted = [identifier(column) for column in [*columns, NO_KEY]]
    blanks = ", ".join(f"'' as {name}" for name in quoted)
    return f"""(
        select _grove_typed.* from {fallback or f"(select {blanks})"}
        left join lateral (select {", ".join(quoted)} from {source} where false) as _grove_typed
            on true
    )"""


def typed(text: str, like: str) -> str:
    """Return SQL that casts text to another expression's type, even that of an untyped NULL."""
    return f"cast_to_type({{'it': {text}}}, {{'it': {like}}}).it"


def typed_keys(keys: Sequence[str], texts: str, types: str) -> str:
    """Return a struct of group keys, from a list of their texts and a `typed_nulls` relation."""
    fields = {
        key: typed(f"{texts}[{place}]", f"{types}.{identifier(key)}")
        for place, key in enumerate(keys, 1)
    }
    return struct({**fields, NO_KEY: "null::boolean"})


def behind_keys(call: str, columns: dict[str, str], keys: Sequence[str], types: str) -> str:
    """Return a query for the records of a call, each behind the typed group keys in its `key`.

    `columns` may read the record as `_grove_result`, and the `typed_nulls` as `_grove_types`.
    """
    refuse_taken(keys, columns)
    return f"""
        select * exclude ({NO_KEY}) from (
            select unnest({typed_keys(keys, "_grove_result.key", "_grove_types")}),
                unnest({struct(columns)})
            from (select unnest({call}) as _grove_result), {types} as _grove_types
        )
    """


def refuse_taken(kept: Iterable[str], outputs: Collection[str]) -> None:
    """Refuse a user's column that the result would keep beside an output of the same name."""
    for column in kept:
        if column.lower() in outputs:
            raise GroveError(f"The result has a column '{column}' of its own. Rename yours.")


def struct(fields: dict[str, str]) -> str:
    """Return a struct of named SQL expressions."""
    return "{" + ", ".join(f"{literal(key)}: {sql}" for key, sql in fields.items()) + "}"


def _lowered(listed: Iterable[str]) -> str:
    return "(" + ", ".join(f"lower({literal(item)})" for item in listed) + ")"
