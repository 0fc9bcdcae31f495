"""The history: the latest versions of each model, score and forecast, one table for each."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

import duckdb

from duckgrove.errors import GroveError, unknown
from duckgrove.pipelines.catalog import (
    column_comments,
    column_types,
    digest,
    is_nested,
    set_comments,
    sql_name,
)
from duckgrove.pipelines.ledger import Details, Ledger, Recipe
from duckgrove.pipelines.project import SETTINGS_FILE, Project
from duckgrove.pipelines.steps import Step
from duckgrove.udf.quoting import identifier, literal

_STAMPS = {
    "build_id": "The build that made this version. It stood until the next one here.",
    "built_on": "The day of that build, in the time zone of the machine that ran it.",
    "as_of": "The day that counted as now in that build; NULL outside an application.",
}


def kept_steps(project: Project, steps: Mapping[str, Step]) -> dict[str, Step]:
    """Return the steps that have a history, by the table that holds it."""
    tables = [table for table, step in steps.items() if step.layer == "models"]
    tables += [table for each in project.applications.values() for table in each.history]
    choices = [table for table, step in steps.items() if step.layer not in ("history", "checks")]
    for name in project.build.history_of:
        if name.lower() in choices:
            tables.append(name.lower())
        else:
            project.problems.add(
                f"{SETTINGS_FILE}, [build]: history_of: {unknown('step', name, choices)}"
            )
    kept: dict[str, Step] = {}
    for table in dict.fromkeys(tables):
        name = f"history.{table.removeprefix('results.').replace('.', '_')}"
        if other := steps.get(name) or kept.get(name):
            raise GroveError(f"{name} is the history of {table}. Rename {other.label}.")
        kept[name] = steps[table]
    return kept


def versions_kept(project: Project, ledger: Ledger) -> list[str]:
    """Return the tables of versions. No build can make them again, so they outlive their steps."""
    tables = [record.table for record in ledger.records if "builds" in record.details]
    return list(filter(ledger.exists, tables)) if project.build.history else []


def history_recipe(table: str, step: Step, as_of: date | None, most: int, ledger: Ledger) -> Recipe:
    """Return the recipe that adds a step's rows to `table`, unless they are its latest version."""

    def make(connection: duckdb.DuckDBPyConnection) -> Details:
        current, before = ledger.record(step.table), ledger.record(table)
        assert current is not None
        exists = ledger.exists(table)
        kept = before.details if before and exists else {"builds": [], "latest": None}
        builds, latest = kept["builds"], digest(current.contents, as_of)
        if latest != kept["latest"]:
            builds = [*builds, ledger.build_id]
            _add_version(connection, table, step.table, ledger.build_id, as_of, exists)
        builds = builds[-most:]
        connection.execute(f"delete from {sql_name(table)} where build_id < {builds[0]}")
        return {"builds": builds, "latest": latest}

    inputs = {step.table: ledger.version(step.table)}
    definition = digest(most, as_of)
    origin = f"the history of {step.table}"
    return Recipe(table, origin, definition, "its settings changed", make, inputs, accumulates=True)


def _add_version(
    connection: duckdb.DuckDBPyConnection,
    table: str,
    source: str,
    build_id: int,
    as_of: date | None,
    exists: bool,
) -> None:
    name, own = sql_name(table), column_comments(connection, [source])
    columns = {
        column: f"{column}_in_step" if column.lower() in _STAMPS else column
        for column in column_types(connection, sql_name(source))
    }
    selected = ", ".join(f"{identifier(old)} as {identifier(new)}" for old, new in columns.items())
    rows = f"""select {build_id} as build_id, {literal(date.today())} as built_on,
        {literal(as_of)}::date as as_of, {selected} from {sql_name(source)}"""
    if exists:
        _fit_columns(connection, name, column_types(connection, f"({rows})"), build_id)
        connection.execute(f"insert into {name} by name {rows}")
    else:
        connection.execute(f"create table {name} as {rows}")
    comments = {new: own[old] for old, new in columns.items() if old in own}
    comment = f"The latest versions of {source}, each under the build that made it."
    set_comments(connection, table, comment, comments | _STAMPS)


def _fit_columns(
    connection: duckdb.DuckDBPyConnection, name: str, types: Mapping[str, str], build_id: int
) -> None:
    """Make room for columns of these types. Older versions keep their values."""
    held = {column.lower(): kind for column, kind in column_types(connection, name).items()}
    for column, kind in types.items():
        old, quoted = held.get(column.lower()), identifier(column)
        if old == kind:
            continue
        if old is not None:
            if not (is_nested(old) or is_nested(kind)):
                with suppress(duckdb.BinderException, duckdb.ConversionException):
                    both = f"(select null::{old} as value union all select null::{kind})"
                    common = column_types(connection, both)["value"]
                    connection.execute(f"alter table {name} alter {quoted} type {common}")
                    continue
            retired = identifier(f"{column}_before_build_{build_id}")
            connection.execute(f"alter table {name} rename {quoted} to {retired}")
        connection.execute(f"alter table {name} add column {quoted} {kind}")
