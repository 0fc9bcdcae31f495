"""The build's first half: files become `raw.*`, and those become `sources.*`."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

import duckdb

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.application import Application, Source
from duckgrove.pipelines.catalog import column_types, digest, set_comments, sql_name
from duckgrove.pipelines.ledger import Details, Ledger, Recipe
from duckgrove.pipelines.mapping import create_source
from duckgrove.pipelines.names import same_names
from duckgrove.pipelines.outcome import counted
from duckgrove.pipelines.problems import Problems
from duckgrove.pipelines.project import (
    SETTINGS_FILE,
    Project,
    RawInput,
    SourceMapping,
)
from duckgrove.pipelines.reads import ReadFinder
from duckgrove.pipelines.sample import write_sample
from duckgrove.pipelines.strays import left_beside, misnamed
from duckgrove.udf import reader
from duckgrove.udf.quoting import identifier, literal
from duckgrove.udf.reader.options import ReadOptions

SAMPLE_ORIGIN = "the generated sample"
_PACKAGED_ORIGIN = "the packaged table"
_CREATE_QUERY_TABLE = "create or replace temp table _grove_query as "


class Inputs:
    """Loads each file and source once, when it is first needed."""

    def __init__(
        self, project: Project, ledger: Ledger, finder: ReadFinder, drop_missing: bool
    ) -> None:
        self._project = project
        self._ledger = ledger
        self._finder = finder
        self._drop_missing = drop_missing
        self._is_sample = ledger.outcome.is_generated
        self._loads: dict[str, Problems] = {}
        self._lacks: dict[str, str | None] = {}

    @cached_property
    def raw_tables(self) -> list[str]:
        """The raw tables that this project can have."""
        names = self._project.application_of if self._is_sample else self._project.raw
        return [f"raw.{name}" for name in names]

    def load_raw(self, table: str) -> None:
        """Bring one of `raw_tables` up to date."""
        name = table.removeprefix("raw.")
        if self._is_sample:
            self.prepare(self._project.application_of[name])
            return
        if table not in self._loads:
            self._loads[table] = Problems()
            with self._loads[table].gather():
                self._ensure_not_emptied(self._file_recipe(self._project.raw[name]))
        self._loads[table].raise_any()

    def prepare(self, application: Application) -> str | None:
        """Bring an application's sources up to date. If it cannot be built, return why."""
        if application.name not in self._lacks:
            self._lacks[application.name] = lacks = self._prepare(application)
            if lacks is not None:
                self._ledger.outcome.skipped[application.name] = lacks
                for source in application.sources:
                    self._ledger.drop(f"sources.{source.name}")
        return self._lacks[application.name]

    def _prepare(self, application: Application) -> str | None:
        if self._is_sample:
            self._load_sample(application)
        problems = Problems()
        recipes: dict[Source, Recipe | None] = {}
        for source in application.sources:
            with problems.gather():
                recipes[source] = recipe = self._source_recipe(source)
                record = self._ledger.record(f"sources.{source.name}")
                was_supplied = record and record.rows and record.origin != _PACKAGED_ORIGIN
                if recipe is None and record and was_supplied and not self._is_sample:
                    self._refuse_loss(
                        f"Source '{source.name}' is gone: it came from {record.origin}"
                    )
        missing = [source.name for source, own in recipes.items() if source.required and not own]
        if missing:
            problems.raise_any()
            hint = next(filter(None, (misnamed(self._project, name) for name in missing)), None)
            return f"raw/ has no {', '.join(missing)}" + (f". {hint}" if hint else "")
        lacks = None
        for source, recipe in recipes.items():
            hint = (left_beside if recipe else misnamed)(self._project, source.name)
            self._ledger.outcome.warnings += [hint] if hint else []
            with problems.gather():
                recipe = recipe or self._stand_in(source)
                self._ensure_not_emptied(recipe)
                record = self._ledger.record(recipe.table)
                if source.required and record and not record.rows and not self._ledger.is_dry:
                    lacks = f"Source '{source.name}' ({recipe.origin}) has no rows"
                    if not self._drop_missing:
                        raise GroveError(f"{lacks}, and {application.name} needs it.")
        problems.raise_any()
        return lacks

    def _source_recipe(self, source: Source) -> Recipe | None:
        mapping = self._project.mappings.get(source.name, SourceMapping())
        if mapping.query is not None:
            return self._query_recipe(source, mapping, mapping.query)
        if self._is_sample:
            table, origin = f"raw.{source.name}", SAMPLE_ORIGIN
            if not self._ledger.record(table) and table not in self._ledger.outcome.built:
                return None
        else:
            if source.name in self._project.mappings:
                heading = f"[sources.{source.name}]"
                self._project.require_raw(mapping.file or source.name, heading)
            raw = self._project.find_raw(mapping.file or source.name)
            if raw is None:
                return None
            table, origin = f"raw.{raw.name}", self._project.relative(raw.path)
            self.load_raw(table)
        recipe = self._recipe(source, sql_name(table), origin, mapping, table)
        return replace(recipe, inputs={table: self._ledger.version(table)})

    def _stand_in(self, source: Source) -> Recipe:
        """Return the recipe of a source that has no file: its packaged rows, or none."""
        packaged = source.packaged
        if packaged is None:
            return self._recipe(source, None, "no file", SourceMapping())
        table = f"sources.{source.name}"

        def make(connection: duckdb.DuckDBPyConnection) -> Details:
            file = self._ledger.warehouse.scratch / f"{source.name}.csv"
            file.write_text(packaged(), encoding="utf-8")
            rows = f"read_csv({literal(str(file))}, header = true, delim = ',')"
            return create_source(connection, source, rows, _PACKAGED_ORIGIN, {}, {}, ReadOptions())

        return Recipe(table, _PACKAGED_ORIGIN, _PACKAGED_ORIGIN, "its file is gone", make)

    def _query_recipe(self, source: Source, mapping: SourceMapping, query: str) -> Recipe:
        place = f"{SETTINGS_FILE}, the query under [sources.{source.name}]"
        later = [f"sources.{name}" for name in self._project.application_of]
        later += [record.table for record in self._ledger.records]
        reads = self._finder.find(query, dict.fromkeys(self.raw_tables + later))
        for table in reads.tables:
            if table.lower() not in map(str.lower, self.raw_tables):
                raise GroveError(f"{place} reads {table}, which is not a file in raw/.")
        reads.tables = [table for table in reads.tables if table in self.raw_tables]
        for table in reads.tables:
            self.load_raw(table)
        recipe = self._recipe(source, "_grove_query", f"its query in {SETTINGS_FILE}", mapping)

        def make(connection: duckdb.DuckDBPyConnection) -> Details:
            try:
                connection.execute(_CREATE_QUERY_TABLE + one_query(query))
            except (duckdb.Error, GroveError) as error:
                message = plain_message(error).replace(_CREATE_QUERY_TABLE, "")
                raise GroveError(f"{place}: {message}") from None
            details = recipe.make(connection)
            connection.execute("drop table _grove_query")
            return details

        inputs = {table: self._ledger.version(table) for table in reads.tables} | reads.versions
        return replace(recipe, make=make, inputs=inputs, is_volatile=reads.is_volatile)

    def _recipe(
        self,
        source: Source,
        relation: str | None,
        origin: str,
        mapping: SourceMapping,
        raw: str = "",
    ) -> Recipe:
        file = raw.removeprefix("raw.")
        options, usual = self._project.read_options(file), self._project.headers

        def make(connection: duckdb.DuckDBPyConnection) -> Details:
            with _saying_where_options_go(file):
                return create_source(
                    connection, source, relation, origin, mapping.columns, usual, options
                )

        definition = digest(
            origin,
            mapping.model_dump(),
            options.model_dump(),
            [usual.get(c.name) for c in source.columns],
        )
        return Recipe(f"sources.{source.name}", origin, definition, "its mapping changed", make)

    def _file_recipe(self, raw: RawInput) -> Recipe:
        table, origin = f"raw.{raw.name}", self._project.relative(raw.path)
        record = self._ledger.record(table)
        known = record.details["hashes"] if record else {}
        options = self._project.read_options(raw.name)
        id_headers = self._project.id_headers(raw)
        files = [(self._project.relative(path), path, _signature(path)) for path in raw.files]
        hashes = {label: known.get(signature) or _hash(path) for label, path, signature in files}
        # A file written just now could change again within its clock's tick, and look the same.
        settled = time.time() - 2
        remembered = {
            sig: hashes[label] for label, path, sig in files if path.stat().st_ctime < settled
        }

        def make(connection: duckdb.DuckDBPyConnection) -> Details:
            with _saying_where_options_go(raw.name):
                loaded = reader.load_table(connection, raw.path, sql_name(table), options)
            if codes := _read_as_fractions(connection, table, id_headers):
                # As numbers, the ids 1.1 and 1.10 would be one.
                types = dict.fromkeys(codes, "id") | options.types
                as_ids = options.model_copy(update={"types": types})
                loaded = reader.load_table(connection, raw.path, sql_name(table), as_ids)
            set_comments(connection, table, f"The rows of {origin}.", {})
            for label, path, signature in files:
                if _signature(path) != signature:
                    raise GroveError(f"{label} changed while it was read. Build again.")
                size = path.stat().st_size
                self._ledger.log("source_files", table, label, size, hashes[label], loaded.rows)
            for file, line, reason, text in loaded.rejected:
                label = self._project.relative(Path(file))
                self._ledger.log("rejected_rows", table, label, line, reason, text)
            left_out = counted(len(loaded.rejected), "row")
            warning = f"{origin}: {left_out} left out; see meta.rejected_rows."
            return {"hashes": remembered, "warnings": [warning] if loaded.rejected else []}

        definition = digest(hashes, id_headers, options.model_dump())
        return Recipe(table, origin, definition, f"{origin} or its options changed", make)

    def _load_sample(self, application: Application) -> None:
        ledger = self._ledger
        files = cache(lambda: write_sample(application.name, ledger.warehouse.scratch))

        def make(name: str, connection: duckdb.DuckDBPyConnection) -> Details:
            path, table = files()[name], f"raw.{name}"
            rows = reader.load_table(connection, path, table).rows
            set_comments(connection, table, "Generated sample data. None of it is real.", {})
            label = f"generated/{path.name}"
            ledger.log("source_files", table, label, path.stat().st_size, _hash(path), rows)
            return {"hashes": {}}

        recipes = {
            source.name: Recipe(
                f"raw.{source.name}", SAMPLE_ORIGIN, "", "", partial(make, source.name)
            )
            for source in application.sources
        }
        names = [name for name, recipe in recipes.items() if ledger.record(recipe.table)]
        if not names or any(ledger.why_stale(recipes[name]) for name in names):
            names = (names or list(recipes)) if ledger.is_dry else list(files())
        for name, recipe in recipes.items():
            if name in names:
                ledger.ensure(recipe)
            else:
                ledger.drop(recipe.table)

    def _ensure_not_emptied(self, recipe: Recipe) -> None:
        before = self._ledger.record(recipe.table)
        self._ledger.ensure(recipe)
        after = self._ledger.record(recipe.table)
        if before and before.rows and after and not after.rows and not self._is_sample:
            self._refuse_loss(
                f"{recipe.table} ({recipe.origin}) has no rows, and had {before.rows:,} before"
            )

    def _refuse_loss(self, problem: str) -> None:
        if self._drop_missing:
            return
        message = (
            f"{problem}. Put the data back, or build with --drop-missing to give up "
            "what was made from it."
        )
        if not self._ledger.is_dry:
            raise GroveError(message)
        self._ledger.outcome.warnings.append(message)


def one_query(sql: str) -> str:
    """Return `sql` if it is a single query; `create table ... as` would run whatever followed."""
    statements = duckdb.extract_statements(sql)
    # A pivot counts as several statements in one.
    if len(statements) != 1 or statements[0].type.name not in ("SELECT", "MULTI"):
        raise GroveError("Write exactly one query (select ...). The build makes the table from it.")
    return sql


@contextmanager
def _saying_where_options_go(file: str) -> Iterator[None]:
    """The reader names the option to set, and knows nothing of projects."""
    try:
        yield
    except GroveError as error:
        if "option `" not in str(error):
            raise
        heading = f"[files.{json.dumps(file, ensure_ascii=False)}]" if file else "[files]"
        raise GroveError(f"{error}\nOptions go under {heading} in {SETTINGS_FILE}.") from None


def _read_as_fractions(
    connection: duckdb.DuckDBPyConnection, table: str, headers: list[str]
) -> list[str]:
    """Return those of the headers whose column holds numbers that are not whole."""
    types = column_types(connection, sql_name(table))
    return [
        name
        for header in headers
        for name in same_names(header, types)
        if types[name].startswith(("DOUBLE", "DECIMAL"))
        and connection.execute(
            f"select 1 from {sql_name(table)} where {identifier(name)} % 1 <> 0 limit 1"
        ).fetchall()
    ]


def _signature(path: Path) -> str:
    stat = path.stat()
    return digest(path.name, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
