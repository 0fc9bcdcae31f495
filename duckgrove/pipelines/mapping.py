"""A user's table as a source: its headers matched, its values converted."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection

from duckgrove.errors import GroveError, nearest, unknown
from duckgrove.pipelines.application import Source
from duckgrove.pipelines.catalog import column_types, is_nested, set_comments
from duckgrove.pipelines.ledger import Details
from duckgrove.pipelines.names import near_miss, same_names
from duckgrove.pipelines.privacy import is_private
from duckgrove.pipelines.problems import Problems
from duckgrove.pipelines.project import SETTINGS_FILE
from duckgrove.udf import reader
from duckgrove.udf.quoting import identifier
from duckgrove.udf.reader.options import ReadOptions


def create_source(
    connection: DuckDBPyConnection,
    source: Source,
    relation: str | None,
    origin: str,
    renames: Mapping[str, str],
    usual: Mapping[str, list[str]],
    options: ReadOptions,
) -> Details:
    """Create `sources.<name>` from a relation, or with no rows from none.

    `usual` gives other headers for a column, tried where its own name is not there.
    The details list the optional columns that are `absent` or wholly blank, and the `extra` ones.
    Those that look `private` are listed apart, unless `renames` asks for them.
    """
    from duckgrove.udf.reader.casts import SQL_TYPES  # An idle build needs no reader.

    label = f"Source '{source.name}' ({origin})"
    types = column_types(connection, relation) if relation else {}
    headers = _match_headers(source, list(types), renames, usual, label) if relation else {}
    selected = {column.name: f"null::{SQL_TYPES[column.kind]}" for column in source.columns}
    problems = Problems()
    for column in source.columns:
        if relation and (header := headers.get(column.name)):
            with problems.gather():
                value = reader.convert_column(
                    connection, relation, header, column.kind, options, label
                )
                # Some systems save ü as u and two dots, which would match no other file's ü.
                selected[column.name] = f"nfc_normalize({value})" if column.kind == "id" else value
    problems.raise_any()
    comments = {column.name: column.comment for column in source.columns}
    extra = _extra_columns(source, list(types), headers)
    for name, header in extra.items():
        value = identifier(header)
        is_plain = not is_nested(types[header]) and types[header] != '"NULL"'
        selected[name] = value if is_plain else f"{value}::varchar"
        comments[name] = f"A further column of your {source.name} data."

    table = f"sources.{source.name}"
    columns = ", ".join(f"{value} as {identifier(name)}" for name, value in selected.items())
    rest = f"from {relation}" if relation else "limit 0"
    connection.execute(f"create table {table} as select {columns} {rest}")
    set_comments(connection, table, source.comment, comments)

    [counts] = connection.execute(f"select count(columns(*)) from {table}").fetchall()
    filled = dict(zip(selected, counts, strict=True))
    absent = [c.name for c in source.columns if not c.required and not filled[c.name]]
    unused = [header for header in types if header not in headers.values()]
    warnings = [
        f"{label} has no column '{name}'. If '{similar}' is meant, {_remedy(source, name, similar)}"
        for name in absent
        if name not in headers and (similar := near_miss(name, unused))
    ]
    private = [
        name
        for name in extra
        if source.is_personal and name not in renames and is_private(connection, table, name)
    ]
    attributes = [name for name in extra if name not in private]
    return {"absent": absent, "extra": attributes, "private": private, "warnings": warnings}


def _match_headers(
    source: Source,
    headers: list[str],
    renames: Mapping[str, str],
    usual: Mapping[str, list[str]],
    label: str,
) -> dict[str, str]:
    required = {column.name: column.required for column in source.columns}
    for name in renames:
        if name not in required and (not source.keeps_extra or near_miss(name, list(required))):
            problem = unknown("column", name, required)
            raise GroveError(f"{SETTINGS_FILE}, [sources.{source.name}]: {problem}")
    matched, problems = {}, Problems()
    free = [header for header in headers if not same_names(header, [*required, *renames.values()])]
    for name in dict.fromkeys([*required, *renames]):
        wanted = renames.get(name, name)
        spellings = same_names(wanted, headers)
        if not spellings and name not in renames:
            spellings = [header for header in free if same_names(header, usual.get(name, ()))]
        if len(spellings) > 1:
            problems.add(
                f"{label} has both '{spellings[0]}' and '{spellings[1]}' for column '{name}'. "
                f"To choose, {_remedy(source, name, spellings[0])}"
            )
        elif spellings:
            matched[name] = spellings[0]
        elif name in renames:
            problems.add(f"{label}, column '{name}': {unknown('header', wanted, headers)}")
        elif required[name]:
            similar = nearest(name, free)
            hint = f"The nearest header is '{similar}'" if similar else "Its headers are "
            hint += "" if similar else ", ".join(headers[:30])
            problems.add(
                f"{label} has no column '{name}'. {hint}.\n"
                f"Rename the header, or {_remedy(source, name, similar or 'your header')}"
            )
    problems.raise_any()
    return matched


def _extra_columns(source: Source, headers: list[str], matched: dict[str, str]) -> dict[str, str]:
    if not source.keeps_extra:
        return {}
    own = {column.name for column in source.columns}
    extra = {name: header for name, header in matched.items() if name not in own}
    taken = {name.lower() for name in [*own, *extra]}
    for header in headers:
        if header not in matched.values():
            extra[f"{header}_in_file" if header.lower() in taken else header] = header
    return extra


def _remedy(source: Source, column: str, header: str) -> str:
    setting = f'columns = {{ {column} = "{header}" }}'
    return f"set {setting} under [sources.{source.name}] in {SETTINGS_FILE}."
