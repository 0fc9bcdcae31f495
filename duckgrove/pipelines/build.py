"""The build: bring every table up to date on a copy, check it, and swap it in."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.pipelines.catalog import digest
from duckgrove.pipelines.checks import check_result, severity_of, stop_on_failure
from duckgrove.pipelines.execution import run_step
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.graph import Graph, Node
from duckgrove.pipelines.history import history_recipe, versions_kept
from duckgrove.pipelines.ledger import Ledger, Recipe
from duckgrove.pipelines.outcome import Outcome, counted
from duckgrove.pipelines.project import Project
from duckgrove.pipelines.resources import limited
from duckgrove.pipelines.swapping import waiting_build
from duckgrove.pipelines.warehouse import (
    FAILED_CHECKS_FILE,
    WAREHOUSE_FILE,
    Warehouse,
    build_lock,
    require_project,
)


def build(
    folder: Path,
    select: Sequence[str] = (),
    *,
    full: bool = False,
    drop_missing: bool = False,
    on_progress: Callable[[str], None] = lambda _table: None,
) -> Outcome:
    """Build a project, or the selected applications and tables with what they need.

    `on_progress` hears of each table before it is made. On any error the warehouse stays as it was.
    """
    started = time.perf_counter()
    folder.mkdir(parents=True, exist_ok=True)
    outcome = Outcome(folder / WAREHOUSE_FILE)
    with _exclusively(folder):
        if waiting := waiting_build(outcome.warehouse.resolve()):
            with closing(Warehouse(folder)) as warehouse:
                warehouse.swap_file(waiting)
            outcome.warnings.append(f"The finished build in {waiting.name} is now in place.")
        with closing(Warehouse(folder)) as warehouse:
            ledger = Ledger(warehouse, outcome, is_full=full, on_progress=on_progress)
            project = Project(folder)
            with limited(warehouse, project.build):
                _Walk(project, ledger, drop_missing).run(select)
            if warehouse.is_edited:
                ledger.publish(select)
    outcome.seconds = time.perf_counter() - started
    return outcome


def status(folder: Path) -> Outcome:
    """Return what a build would do, and change nothing."""
    require_project(folder)
    outcome = Outcome(folder / WAREHOUSE_FILE)
    with explained_faults(outcome.warehouse), closing(Warehouse(folder)) as warehouse:
        ledger = Ledger(warehouse, outcome, is_dry=True)
        _Walk(Project(folder), ledger, drop_missing=False).run(())
        if waiting := waiting_build(warehouse.path):
            outcome.warnings.append(f"The next build puts the finished {waiting.name} in place.")
    return outcome


def check(folder: Path) -> Outcome:
    """Load the files into a copy that is thrown away, and raise all their faults at once."""
    require_project(folder)
    outcome = Outcome(folder / WAREHOUSE_FILE)
    with _exclusively(folder), closing(Warehouse(folder)) as warehouse:
        ledger = Ledger(warehouse, outcome)
        project = Project(folder)
        with limited(warehouse, project.build):
            _Walk(project, ledger, drop_missing=False).check_inputs()
    return outcome


@contextmanager
def _exclusively(folder: Path) -> Iterator[None]:
    path = folder / WAREHOUSE_FILE
    with explained_faults(path), build_lock(folder):
        path.resolve().with_name(FAILED_CHECKS_FILE).unlink(missing_ok=True)
        yield


class _Walk:
    """Visits each table after those that it reads, and each check as soon as it can run."""

    def __init__(self, project: Project, ledger: Ledger, drop_missing: bool) -> None:
        self._project = project
        self._ledger = ledger
        self._outcome = ledger.outcome
        self._drop_missing = drop_missing
        self._choose_data()
        self._graph = Graph(project, ledger, drop_missing)
        # For each table visited, why it was left out; None if it is there.
        self._visited: dict[str, str | None] = {}

    def run(self, select: Sequence[str]) -> None:
        graph, ledger, outcome = self._graph, self._ledger, self._outcome
        self._project.problems.raise_any()
        if select:
            tables = graph.select(select)
        else:
            # First, so that no step can read a table that a full rebuild would not have.
            self._drop_all_but([*graph.tables, *versions_kept(self._project, ledger)])
            tables = [*graph.inputs.raw_tables, *graph.steps]
        for table in tables:
            self._visit(table, ())
        self._guard_results()
        for table, step in graph.kept.items():
            if step.table in self._visited:
                self._visit(table, ())
        self._run_ready_checks()
        self._refuse_to_strand_views()

        if select and (behind := ledger.left_behind()):
            outcome.warnings.append(
                f"{counted(len(behind), 'table')} outside the selection, such as {behind[-1]}, "
                "came from older inputs. Build without --select to bring all up to date."
            )
        outcome.next_steps = [
            table
            for application in self._project.applications.values()
            for name in application.next_steps
            for table in outcome.rows
            if table in (name, f"results.{name}", f"marts.{name}")
        ]

    def check_inputs(self) -> None:
        """Load every file and source. If they are sound, run the checks that read only them."""
        graph, problems = self._graph, self._project.problems
        if self._outcome.is_generated:
            problems.raise_any()
            return
        for table in graph.inputs.raw_tables:
            with problems.gather():
                graph.inputs.load_raw(table)
        for application in self._project.applications.values():
            with problems.gather():
                graph.inputs.prepare(application)
        problems.raise_any()
        for table in graph.steps:
            with problems.gather():
                graph.node(table)
        problems.raise_any()
        self._run_ready_checks()

    def _choose_data(self) -> None:
        project, ledger, outcome = self._project, self._ledger, self._outcome
        outcome.warnings += [
            f"{project.relative(path)} was not loaded: duckgrove does not read such files."
            for path in project.ignored
            if path.stem.lower() != "readme"
        ]
        outcome.warnings += [
            f"{path.name} was not loaded. Move it into {project.folder / 'raw'}."
            for path in project.misplaced
        ]
        if not project.has_inputs and ledger.has_real_data:
            project.problems.raise_any()
            raise GroveError(
                f"{project.folder / 'raw'} has no files, but the warehouse was built from real "
                "ones. Put them back. To see the sample, build in another folder with --project."
            )
        outcome.is_generated = not project.has_inputs
        if project.has_inputs and not ledger.has_real_data and ledger.records:
            self._drop_all_but(())
            outcome.removed.clear()
            outcome.warnings.append("Your files replace the generated sample.")

    def _refuse_to_strand_views(self) -> None:
        outcome = self._outcome
        if self._drop_missing or self._ledger.is_dry or outcome.is_generated:
            return
        for table in outcome.removed:
            if table.startswith("raw.") and (readers := self._graph.readers_of(table)):
                raise GroveError(
                    f"The file behind {table} is gone, and your {readers[0]} reads it. Put the "
                    "data back, or build with --drop-missing to give up the table."
                )

    def _drop_all_but(self, tables: Sequence[str]) -> None:
        kept = {table.lower() for table in tables}
        for record in self._ledger.records:
            if record.table.lower() not in kept:
                self._ledger.drop(record.table)

    def _visit(self, table: str, path: tuple[str, ...]) -> str | None:
        if table in path:
            circle = " -> ".join((*path[path.index(table) :], table))
            raise GroveError(f"{self._graph.steps[table].label} depends on itself: {circle}.")
        if table not in self._visited:
            layer, _, name = table.partition(".")
            if layer == "raw":
                self._graph.inputs.load_raw(table)
                self._visited[table] = None
            elif layer == "sources":
                application = self._project.application_of[name]
                lacks = self._graph.inputs.prepare(application)
                self._visited[table] = lacks and f"it needs {application.name}"
            elif table in self._graph.kept:
                self._visit_history(table, path)
            else:
                self._visit_step(self._graph.node(table), (*path, table))
        return self._visited[table]

    def _visit_history(self, table: str, path: tuple[str, ...]) -> None:
        step = self._graph.kept[table]
        self._visited[table] = self._visit(step.table, path)
        most = self._project.build.history
        if most == 0:
            self._visited[table] = "history = 0 under [build]"
            self._ledger.drop(table)
        elif self._visited[table] is None:
            as_of = self._outcome.as_of.get(step.application or "")
            self._ledger.ensure(history_recipe(table, step, as_of, most, self._ledger))

    def _visit_step(self, node: Node, path: tuple[str, ...]) -> None:
        step, ledger, skipped = node.step, self._ledger, node.skipped
        for table in node.reads.tables:
            skipped = skipped or self._visit(table, path)
        if skipped is None and step.layer != "checks":
            # Bad rows should be met by a check's message rather than by this step's crash.
            self._run_ready_checks()
        if step.table in self._visited:
            return
        self._visited[step.table] = skipped
        if skipped is not None:
            ledger.drop(step.table)
            if step.application not in self._outcome.skipped:
                self._outcome.skipped[step.table] = skipped
            return
        inputs = {table: ledger.version(table) for table in node.reads.tables}
        ledger.ensure(
            Recipe(
                step.table,
                step.label,
                digest(node.sql, step.label),
                "its SQL or settings changed",
                partial(run_step, node),
                inputs | node.reads.versions,
                node.reads.is_volatile,
            )
        )
        if step.layer == "checks" and not (ledger.is_dry and step.table in self._outcome.built):
            result = check_result(node, self._outcome.rows[step.table])
            self._outcome.checks.append(result)
            ledger.log("checks", *astuple(result))

    def _guard_results(self) -> None:
        """Let no selection publish a result without the checks that could fail it."""
        results = {table for table in self._visited if table.startswith("results.")}
        for table in self._graph.checks:
            if table not in self._visited:
                node = self._graph.node(table)
                if severity_of(node) == "fail" and results.intersection(node.reads.tables):
                    self._visit(table, ())

    def _run_ready_checks(self) -> None:
        for table, step in self._graph.checks.items():
            is_due = step.application is None or step.application in self._outcome.as_of
            if is_due and table not in self._visited:
                reads = self._graph.node(table).reads.tables
                if all(name in self._visited or name in self._outcome.rows for name in reads):
                    self._visit(table, ())
        if not self._ledger.is_dry:
            stop_on_failure(self._ledger.warehouse, self._outcome.checks)
