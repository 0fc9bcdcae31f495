"""The build graph: each step rendered, with the tables that it reads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NoReturn

import duckdb
import jinja2

from duckgrove.errors import GroveError, plain_message, unknown
from duckgrove.pipelines.application import Application
from duckgrove.pipelines.catalog import sql_name
from duckgrove.pipelines.history import kept_steps
from duckgrove.pipelines.inputs import Inputs
from duckgrove.pipelines.ledger import Details, Ledger
from duckgrove.pipelines.project import Project
from duckgrove.pipelines.reads import ReadFinder, Reads
from duckgrove.pipelines.steps import Step, find_steps
from duckgrove.pipelines.templates import InputError, Skip, Sql, Templates
from duckgrove.pipelines.text_files import read_text

_OLD_AFTER_DAYS = 45


@dataclass
class Node:
    """A step as it will run; or, with a reason in `skipped`, as it will not."""

    step: Step
    sql: str = ""
    reads: Reads = field(default_factory=Reads)
    skipped: str | None = None


class Graph:
    """Renders each step when it is first needed, having loaded its application's sources."""

    def __init__(self, project: Project, ledger: Ledger, drop_missing: bool) -> None:
        self.steps = find_steps(project)
        self.checks = {table: step for table, step in self.steps.items() if step.layer == "checks"}
        self.kept = kept_steps(project, self.steps)
        self._project = project
        self._ledger = ledger
        self._finder = ReadFinder(ledger)
        self.inputs = Inputs(project, ledger, self._finder, drop_missing)
        self._templates = Templates(project.folder / "sql")
        self._nodes: dict[str, Node] = {}

    @cached_property
    def tables(self) -> list[str]:
        """Every table that this project can build."""
        sources = [f"sources.{name}" for name in self._project.application_of]
        return [*self.steps, *self.inputs.raw_tables, *sources, *self.kept]

    def select(self, names: Sequence[str]) -> list[str]:
        """Return the tables that these applications' and tables' names stand for."""
        tables = []
        for name in names:
            if name in self._project.applications:
                tables += [t for t, step in self.steps.items() if step.application == name]
            elif matches := self._matching(name):
                tables += matches
            else:
                raise self._unknown("step or application", name, list(self._project.applications))
        return tables

    def node(self, table: str) -> Node:
        """Return a step, rendered."""
        if table not in self._nodes:
            self._nodes[table] = self._render(self.steps[table])
        return self._nodes[table]

    def _render(self, step: Step) -> Node:
        application = self._project.applications[step.application] if step.application else None
        if application and self.inputs.prepare(application):
            return Node(step, skipped=f"it needs {application.name}")
        tables: list[str] = []
        names = self._functions(tables)
        if application:
            names["settings"] = self._project.settings[application.name]
            names["as_of"] = self._as_of(application)
        else:
            for name in ("settings", "as_of"):
                hint = f"To use '{name}', move the file to sql/<application>/{step.layer}/."
                names[name] = jinja2.StrictUndefined(hint)
        text = read_text(step.path, step.label)
        try:
            sql = self._templates.render(text, step.label, step.application, names)
        except Skip as reason:
            return Node(step, skipped=str(reason))
        reads = Reads() if step.is_packaged else self._finder.find(sql, self.tables)
        reads.tables = list(dict.fromkeys(tables + reads.tables))
        past = [table for table in reads.tables if table.startswith("history.")]
        if past and step.layer != "history":
            raise GroveError(
                f"{step.label} reads {past[0]}, so a fresh build could not repeat it. "
                "Move it to sql/history/."
            )
        return Node(step, sql, reads)

    def readers_of(self, table: str) -> list[str]:
        """Return the user's views and macros that name a table."""
        return self._finder.readers_of(table)

    def _functions(self, tables: list[str]) -> dict[str, object]:
        """Return the functions that templates call. They note what is read in `tables`."""

        def read(table: str) -> Sql:
            tables.append(table)
            return Sql(sql_name(table))

        def ref(name: str) -> Sql:
            return read(self._resolve(name))

        def extra_columns(name: str) -> list[str]:
            return (self._details(name) or {"extra": []})["extra"]

        def private_columns(name: str) -> list[str]:
            return (self._details(name) or {}).get("private", [])

        def source(name: str) -> Sql:
            self._details(name)
            return read(f"sources.{name}")

        def has_source(name: str) -> bool:
            return self._details(name, must_exist=False) is not None

        def has_column(name: str, column: str) -> bool:
            details = self._details(name, must_exist=False)
            sources = self._project.application_of[name].sources
            own = [c.name for source in sources if source.name == name for c in source.columns]
            return details is not None and column in {*own, *details["extra"]} - {
                *details["absent"]
            }

        def skip(reason: str) -> NoReturn:
            raise Skip(reason)

        functions = (ref, source, has_source, has_column, extra_columns, private_columns, skip)
        for function in functions:
            function.__qualname__ = function.__name__  # As a wrong call's message shows it.
        return {function.__name__: function for function in functions}

    def _details(self, source: str, must_exist: bool = True) -> Details | None:
        """Return a source's details, or None if it has no rows."""
        application = self._project.application_of.get(source)
        if application is None:
            raise unknown("source", source, self._project.application_of)
        try:
            lacks = self.inputs.prepare(application)
        except GroveError as error:
            raise InputError(str(error)) from None
        if lacks and must_exist:
            raise Skip(f"it needs {application.name}")
        record = self._ledger.record(f"sources.{source}")
        if record is None and not lacks:  # A dry run has not made it.
            return {"absent": [], "extra": []}
        return record.details if record and record.rows else None

    def _as_of(self, application: Application) -> date:
        outcome, name = self._ledger.outcome, application.name
        if name not in outcome.as_of:
            settings = self._project.settings[name]
            day = settings.as_of or self._last_activity(application)
            if day is None:
                return date.today()
            outcome.as_of[name] = day
            self._ledger.log("applications", name, day, settings.model_dump_json())
            age = (date.today() - day).days
            if settings.as_of is None and not outcome.is_generated:
                if age > _OLD_AFTER_DAYS:
                    outcome.warnings.append(
                        f"The {name} data is old: it ends on {day}, {age:,} days ago. "
                        "Results are as of that day."
                    )
                elif age < -1:
                    outcome.warnings.append(
                        f"The {name} data ends in the future, on {day}, and results are as of that "
                        f"day. Mend the dates, or set as_of under [{name}]."
                    )
        return outcome.as_of[name]

    def _last_activity(self, application: Application) -> date | None:
        """Return the last day in the sources; None where a dry run cannot know it."""
        tables: list[str] = []
        names = self._functions(tables) | {"settings": self._project.settings[application.name]}
        label = f"the last activity of {application.name}"
        sql = self._templates.render(application.last_activity, label, None, names)
        if not all(map(self._ledger.exists, tables)):
            return None
        try:
            day = self._ledger.warehouse.connection.execute(sql).fetchall()[0][0]
        except duckdb.Error as error:
            raise GroveError(f"Cannot find {label}: {plain_message(error)}") from None
        if day is None:
            raise GroveError(f"Every date is blank in {', '.join(dict.fromkeys(tables))}.")
        return day.date() if isinstance(day, datetime) else day

    def _matching(self, name: str) -> list[str]:
        return self._meanings.get(name.lower().replace('"', ""), [])

    @cached_property
    def _meanings(self) -> dict[str, list[str]]:
        """The tables by full and bare name. A step hides a file, and a file hides the rest."""
        meanings: dict[str, list[str]] = {}
        for tables in (self.tables, self.inputs.raw_tables, self.steps):
            found = defaultdict(list)
            for table in tables:
                for name in (table, table.partition(".")[2]):
                    found[name.lower()].append(table)
            meanings |= found
        return meanings

    def _resolve(self, name: str) -> str:
        matches = self._matching(name)
        if not matches:
            raise self._unknown("step", name, [])
        if len(matches) > 1:
            raise GroveError(f"ref('{name}') could be {' or '.join(matches)}. Name the layer.")
        return matches[0]

    def _unknown(self, kind: str, name: str, others: list[str]) -> GroveError:
        known = self.tables if "." in name else [t.partition(".")[2] for t in self.tables]
        return unknown(kind, name, others + known)
