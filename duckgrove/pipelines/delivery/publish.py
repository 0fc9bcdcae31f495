"""Copying tables to PostgreSQL, in one transaction.

Rows are deleted and inserted: `drop` would take users' views and grants with it, and `truncate`
would block readers.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.pipelines.catalog import digest
from duckgrove.pipelines.delivery.postgres import (
    Server,
    server_message,
    shortened,
    transaction,
    translate,
)
from duckgrove.pipelines.delivery.reshaping import columns_in_use, lock_between_readers, reshape
from duckgrove.pipelines.delivery.selection import Selection, Table, open_selection
from duckgrove.udf.quoting import identifier, literal

_BATCH_ROWS = 65_536
_EXISTING = """
select nspname::text, relname::text,
    array(select attname::text from pg_attribute
        where attrelid = pg_class.oid and attnum > 0 and not attisdropped order by attnum),
    array(select format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = pg_class.oid and attnum > 0 and not attisdropped order by attnum),
    array(select conname::text from pg_constraint where conrelid = pg_class.oid),
    array(select conrelid::regclass::text from pg_constraint
        where confrelid = pg_class.oid and confdeltype not in ('a', 'r'))
from pg_class join pg_namespace on pg_namespace.oid = relnamespace
where nspname in ({schemas}) order by nspname, relname"""


@dataclass
class _Target:
    """A table in PostgreSQL. `old` has its columns' types if it is there already."""

    source: Table
    schema: str
    name: str
    columns: dict[str, str]
    old: dict[str, str] | None = None
    constraints: list[str] = field(default_factory=list)

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


def publish(folder: Path, url: str, names: Sequence[str] = (), prefix: str = "") -> list[str]:
    """Publish into schemas named `prefix` + the warehouse's. Return what to tell the user."""
    with open_selection(folder, names) as selection, transaction(url) as server:
        # Two publishes at once would each keep the other's new rows.
        server.run("select pg_advisory_xact_lock(hashtext('duckgrove publish'))")
        targets = _targets(selection, prefix)
        left = _survey(server, targets, selection.is_generated)
        notes = [f"{name} is no longer in the warehouse, and was left as it is." for name in left]
        notes = [] if names else notes
        for target in targets:
            notes += _keep_columns_in_use(server, target)
        _load(server, selection, targets)
    return [selection.summary("Published", url), *notes]


def _targets(selection: Selection, prefix: str) -> list[_Target]:
    targets = []
    for table in selection.tables:
        columns = {shortened(name): translate(kind)[0] for name, kind, _ in table.columns}
        if len(columns) < len(table.columns):
            raise GroveError(
                f"Two columns of {table.label} share their first 63 bytes. Rename one."
            )
        targets.append(
            _Target(table, shortened(prefix + table.schema), shortened(table.name), columns)
        )
    [(name, count)] = Counter(target.sql for target in targets).most_common(1)
    if count > 1:
        raise GroveError(f"Two tables would be {name}, as names are cut at 63 bytes. Rename one.")
    return targets


def _mark(schema: str, name: str, is_generated: bool) -> str:
    """Name the empty constraint that shows a table to be ours. A copy by another name is not."""
    return f"duckgrove_{'sample' if is_generated else 'data'}_{digest(schema, name)}"


def _survey(server: Server, targets: list[_Target], is_generated: bool) -> list[str]:
    """Fill in what is there, refuse what is not ours to replace, and return our other tables."""
    by_name = {(target.schema, target.name): target for target in targets}
    schemas = ", ".join({literal(target.schema) for target in targets})
    others = []
    for schema, name, columns, kinds, constraints, followers in server.rows(
        _EXISTING.format(schemas=schemas)
    ):
        is_real = _mark(schema, name, False) in constraints
        is_ours = is_real or _mark(schema, name, True) in constraints
        target = by_name.get((schema, name))
        if target is None:
            others += [f"{schema}.{name}"] if is_ours else []
            continue
        if not is_ours:
            fault = "was not made by duckgrove. Rename it, or publish elsewhere with --prefix"
        elif is_real and is_generated:
            fault = "holds real data, and this warehouse is the generated sample. Check --project"
        elif followers:
            fault = f"has a foreign key from {followers[0]}, whose rows a delete would change"
        else:
            target.old, target.constraints = dict(zip(columns, kinds, strict=True)), constraints
            continue
        raise GroveError(f"Nothing was published. {schema}.{name} {fault}.")
    return others


def _keep_columns_in_use(server: Server, target: _Target) -> list[str]:
    old = target.old or {}
    gone = [name for name in old if name not in target.columns]
    kept = columns_in_use(server, target.sql, gone) if gone else {}
    target.columns |= {name: old[name] for name in kept}
    return [
        f"{target.source.label} no longer has {name}. It stays, empty, while {views} uses it."
        for name, views in kept.items()
    ]


def _load(server: Server, selection: Selection, targets: list[_Target]) -> None:
    # `if not exists` would need the right to create schemas, even where they are all there.
    present = {name for (name,) in server.rows("select nspname::text from pg_namespace")}
    for schema in {target.schema for target in targets} - present:
        server.run(f"create schema {identifier(schema)}")
    waiting: list[tuple[_Target, str]] = []
    for target in targets:
        mark = _mark(target.schema, target.name, selection.is_generated)
        columns = ", ".join(f"{identifier(name)} {kind}" for name, kind in target.columns.items())
        with _naming(target):
            if target.old is None:
                server.run(f"create table {target.sql} ({columns}, constraint {mark} check (true))")
            else:
                server.run(f"delete from {target.sql}")
            if target.old is None or (target.old == target.columns and mark in target.constraints):
                _copy(server, selection, target.source, target.schema, target.name)
                server.run(*_comments(target))
            else:
                # Altering a table shuts readers out until the commit, so it comes last.
                staged = f"duckgrove_{len(waiting)}"
                server.run(f"create temp table {staged} ({columns}) on commit drop")
                _copy(server, selection, target.source, "pg_temp", staged)
                waiting.append((target, staged))
    if waiting:
        lock_between_readers(server, [target.sql for target, _ in waiting])
    for target, staged in waiting:
        with _naming(target):
            _alter_and_fill(server, target, staged, selection.is_generated)


def _alter_and_fill(server: Server, target: _Target, staged: str, is_generated: bool) -> None:
    if target.old and target.old != target.columns:
        reshape(server, target.sql, target.old, target.columns)
    mark = _mark(target.schema, target.name, is_generated)
    if mark not in target.constraints:
        sample = _mark(target.schema, target.name, True)
        server.run(f"alter table {target.sql} rename constraint {sample} to {mark}")
    columns = ", ".join(map(identifier, target.columns))
    server.run(
        f"insert into {target.sql} ({columns}) select {columns} from pg_temp.{staged}",
        *_comments(target),
    )


def _copy(server: Server, selection: Selection, table: Table, schema: str, name: str) -> None:
    cells = (
        f"{translate(kind)[1].format(identifier(column))} as {identifier(shortened(column))}"
        for column, kind, _ in table.columns
    )
    rows = selection.connection.sql(f"select {', '.join(cells)} from {table.sql}")
    server.append(schema, name, rows.to_arrow_reader(_BATCH_ROWS))


def _comments(target: _Target) -> list[str]:
    return [f"comment on table {target.sql} is {literal(target.source.comment)}"] + [
        f"comment on column {target.sql}.{identifier(shortened(name))} is {literal(comment)}"
        for name, _, comment in target.source.columns
    ]


@contextmanager
def _naming(target: _Target) -> Iterator[None]:
    from adbc_driver_manager import Error

    try:
        yield
    except Error as error:
        reason = server_message(error)
        raise GroveError(f"Nothing was published. {target.source.label}: {reason}") from None
