"""The tables that the build owns, and whether each must be made again."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

import duckgrove
from duckgrove.errors import GroveError
from duckgrove.pipelines import meta
from duckgrove.pipelines.catalog import CatalogEntry, digest, list_relations, measure, sql_name
from duckgrove.pipelines.faults import damaged
from duckgrove.pipelines.outcome import Outcome
from duckgrove.pipelines.warehouse import Warehouse

Details = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """What a table is made from. `inputs` holds a version of each table that it reads.

    `changed` words a change of `definition`. A volatile recipe reads something that has no
    version, such as the clock. `make` creates the table, with a comment, and returns its details.
    One that `accumulates` finds the table as the last build left it.
    """

    table: str
    origin: str
    definition: str
    changed: str
    make: Callable[[duckdb.DuckDBPyConnection], Details]
    inputs: dict[str, str] = field(default_factory=dict)
    is_volatile: bool = False
    accumulates: bool = False


@dataclass(frozen=True)
class Record:
    """A built table: a row of meta.tables."""

    table: str
    build_id: int
    rows: int
    origin: str
    code: str
    definition: str
    inputs: dict[str, str]
    contents: str
    details: Details


_STATE = ("code", "definition", "inputs", "contents", "details")


class Ledger:
    """Makes the tables that are stale, and notes it in `outcome`. A dry run only notes it."""

    def __init__(
        self,
        warehouse: Warehouse,
        outcome: Outcome,
        *,
        is_dry: bool = False,
        is_full: bool = False,
        on_progress: Callable[[str], None] = lambda _table: None,
    ) -> None:
        self.warehouse = warehouse
        self.outcome = outcome
        self.is_dry = is_dry
        self.build_id = 1
        self.builds: list[meta.Build] = []
        self.has_real_data = False
        self.relations = list_relations(warehouse.connection)
        self._records: dict[str, Record] = {}
        self._log: dict[str, list[Sequence[object]]] = defaultdict(list)
        self._is_full = is_full
        self._on_progress = on_progress
        self._code = _code_version()
        self._started = datetime.now(UTC).replace(tzinfo=None)
        self._may_be_edited = False
        if "meta.builds" in self.relations:
            try:
                self._read()
            except (duckdb.ProgrammingError, ValueError, TypeError, AttributeError) as error:
                reason = str(error).splitlines()[0]
                raise GroveError(
                    f"The record of builds in `meta` cannot be read: {reason}\n"
                    f"{damaged(warehouse.path)}"
                ) from None

    @property
    def records(self) -> list[Record]:
        """The tables that the build owns."""
        return list(self._records.values())

    def record(self, table: str) -> Record | None:
        """Return the record of a table that the build owns."""
        return self._records.get(table.lower())

    def exists(self, table: str) -> bool:
        """Whether the build has made this table, and it is still there."""
        return table.lower() in self._records and table.lower() in self.relations

    def version(self, table: str) -> str:
        """Return text that changes whenever the table is made again."""
        if self.is_dry and table in self.outcome.built:
            return "stale"
        record = self.record(table)
        return "absent" if record is None else f"{record.build_id}:{record.contents}"

    def ensure(self, recipe: Recipe) -> None:
        """Make a table, unless it is up to date."""
        table = recipe.table
        if table.lower() in self.relations and self.record(table) is None:
            raise GroveError(
                f"{recipe.origin} would overwrite your own {table}. "
                "Rename one of them, or drop yours."
            )
        reason = self.why_stale(recipe)
        if reason is None:
            self.outcome.unchanged.append(table)
        else:
            if not self.is_dry:
                self._make(recipe, reason)
            self.outcome.built[table] = reason
        if record := self.record(table):
            self.outcome.rows[table] = record.rows
            self.outcome.warnings += record.details.get("warnings", [])
            if private := record.details.get("private"):
                self.outcome.private[table] = private

    def why_stale(self, recipe: Recipe) -> str | None:
        """Return why a table must be made, or None if it is up to date."""
        record = self.record(recipe.table)
        if record is None or not self.exists(recipe.table):
            return "not built yet"
        if self._is_full:
            return "--full"
        if record.code != self._code:
            return "duckgrove changed"
        if record.definition != recipe.definition:
            return recipe.changed
        for name in (*recipe.inputs, *record.inputs):
            if recipe.inputs.get(name) != record.inputs.get(name):
                return f"{name} changed"
        if recipe.is_volatile:
            return "it reads a file, the clock or random numbers"
        return "it was edited by hand" if self.is_edited(record) else None

    def is_edited(self, record: Record) -> bool:
        """Whether a table's rows are no longer those that the build made."""
        if not self._may_be_edited:
            return False
        return measure(self.warehouse.connection, record.table)[1] != record.contents

    def drop(self, table: str) -> None:
        """Remove a table, if the build owns it."""
        if self._records.pop(table.lower(), None) is None:
            return
        self.relations.pop(table.lower(), None)
        self.outcome.removed.append(table)
        if not self.is_dry:
            self.warehouse.edit().execute(f"drop table if exists {sql_name(table)}")

    def log(self, table: str, *row: object) -> None:
        """Note a row for a table of `meta`, after the build's id."""
        self._log[table].append((self.build_id, *row))

    def left_behind(self) -> list[str]:
        """Return the tables that were built from an older version of some input."""
        behind: list[str] = []
        while more := [
            record.table
            for record in self.records
            if record.table not in behind
            and any(
                name in behind or (self.record(name) and self.version(name) != version)
                for name, version in record.inputs.items()
            )
        ]:
            behind += more
        return behind

    def publish(self, selection: Sequence[str]) -> None:
        """Write `meta` and swap the copy in."""
        connection = self.warehouse.edit()
        for table in meta.TABLES:
            if table not in self.relations:
                meta.create(connection, table)
            elif not self.builds and self.relations[table].comment is None:
                raise GroveError(f"The build keeps its own record in {table}. Rename yours.")
        finished = datetime.now(UTC)
        self.log(
            "builds",
            self._started,
            finished.replace(tzinfo=None),
            self.outcome.is_generated,
            "generated sample" if self.outcome.is_generated else "project files",
            " ".join(selection) or None,
            duckgrove.__version__,
            meta.FORMAT_VERSION,
        )
        connection.execute("delete from meta.tables")
        for record in self.records:
            state = json.dumps({name: getattr(record, name) for name in _STATE})
            row = (record.table, record.build_id, record.rows, record.origin, state)
            self._log["tables"].append(row)
        for table, rows in self._log.items():
            meta.append(connection, table, rows)
        # A partial build has not looked for edits everywhere, so the next one must look.
        is_verified = not (selection and self._may_be_edited)
        self.warehouse.swap(int(finished.timestamp()) - (0 if is_verified else 2))

    def _make(self, recipe: Recipe, reason: str) -> None:
        self._on_progress(recipe.table)
        connection = self.warehouse.edit()
        started = time.perf_counter()
        schema = recipe.table.partition(".")[0]
        connection.execute(f"create schema if not exists {schema}")
        if not recipe.accumulates:
            connection.execute(f"drop table if exists {sql_name(recipe.table)}")
        with self.warehouse.holding_temporary_files() if schema == "raw" else nullcontext():
            details = recipe.make(connection)
        rows, contents = measure(connection, recipe.table)
        before = self.record(recipe.table)
        if schema == "raw" and before and 0 < rows < before.rows / 2:
            self.outcome.warnings.append(
                f"{recipe.table} shrank from {before.rows:,} rows to {rows:,}. If a file is "
                "missing or cut short, rollback restores the previous build."
            )
        self._records[recipe.table.lower()] = Record(
            recipe.table,
            self.build_id,
            rows,
            recipe.origin,
            self._code,
            recipe.definition,
            recipe.inputs,
            contents,
            details,
        )
        self.relations[recipe.table.lower()] = CatalogEntry(recipe.table, None, None)
        self.log("timings", recipe.table, rows, round(time.perf_counter() - started, 3), reason)

    def _read(self) -> None:
        connection = self.warehouse.connection
        (found,) = connection.execute("select max(format_version) from meta.builds").fetchall()[0]
        if (found or 0) > meta.FORMAT_VERSION:
            raise GroveError(
                f"{self.warehouse.path} was built by a newer duckgrove (format {found}; this one "
                f"reads up to {meta.FORMAT_VERSION}). Upgrade duckgrove."
            )
        builds = f"select {', '.join(meta.Build._fields)} from meta.builds order by build_id"
        self.builds = [meta.Build(*row) for row in connection.execute(builds).fetchall()]
        for build_id, finished, is_generated in self.builds[-1:]:
            self.build_id = build_id + 1
            self.has_real_data = not is_generated
            self.outcome.last_built = finished.replace(tzinfo=UTC)
            second = int(self.outcome.last_built.timestamp())
            self._may_be_edited = not self.warehouse.is_untouched_since(second)
        for table, build_id, rows, origin, state in connection.execute(
            "from meta.tables"
        ).fetchall():
            entry = self.relations.get(table.lower())
            # The build comments on all that it makes, so anything else took the name since.
            if entry is None or (entry.comment is not None and entry.definition is None):
                record = Record(table, build_id, rows, origin, **json.loads(state))
                self._records[table.lower()] = record


def _code_version() -> str:
    # The steps under sql/ are left out: each is part of its own table's recipe.
    package = Path(duckgrove.__file__).parent
    code = hashlib.sha256()
    files = [*package.rglob("*.py"), *package.rglob("*.csv"), *(package / "udf").rglob("*.sql")]
    for path in sorted(files):
        code.update(path.read_bytes())
    return digest(code.hexdigest(), duckdb.__version__)
