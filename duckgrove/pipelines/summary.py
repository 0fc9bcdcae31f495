"""A build's outcome in words. Each line comes with a style for the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC

from duckgrove.pipelines.catalog import sql_name
from duckgrove.pipelines.meta import Build
from duckgrove.pipelines.outcome import Outcome, counted

Line = tuple[str, str]
_GENERATED = "This is the generated sample: none of its data is real."


def build_summary(outcome: Outcome, sql_command: str) -> Iterator[Line]:
    """Say what was built, what was skipped and why, and what to look at next."""
    if outcome.built:
        layers = Counter(table.partition(".")[0] for table in outcome.built)
        parts = ", ".join(f"{count} {layer}" for layer, count in layers.items())
        built = counted(len(outcome.built), "table")
        yield (
            f"Built {built} in {outcome.seconds:.1f} s ({parts}): {outcome.warehouse}",
            "bold green",
        )
        if outcome.unchanged:
            yield f"Skipped {counted(len(outcome.unchanged), 'table')}: up to date.", ""
    elif outcome.unchanged:
        yield f"Nothing to build: {outcome.warehouse} is up to date.", "bold green"
    else:
        yield "Nothing was built.", "bold yellow"
    if outcome.removed:
        yield f"Removed, as nothing builds them now: {', '.join(outcome.removed)}.", ""
    yield from _findings(outcome)
    if outcome.is_generated:
        yield f"{_GENERATED} To use yours, put files in {outcome.warehouse.parent / 'raw'}.", "cyan"

    layers_shown = [("results.", "marts."), ("staging.", "raw.")]
    fallbacks = ([t for t in outcome.rows if t.startswith(layers)] for layers in layers_shown)
    tables = outcome.next_steps or next(filter(None, fallbacks), [])[-5:]
    if tables:
        yield "\nLook next at:", "bold"
        width = max(map(len, tables))
        for table in tables:
            yield f"  {table:<{width}}  {counted(outcome.rows[table], 'row')}", ""
        yield f"  {suggest_query(sql_command, tables[0])}", "dim"


def status_summary(outcome: Outcome) -> Iterator[Line]:
    """Say what is stale and why."""
    if outcome.last_built is None:
        yield f"{outcome.warehouse} has not been built.", "bold"
    else:
        when = outcome.last_built.astimezone()
        yield f"{outcome.warehouse} was built on {when:%Y-%m-%d at %H:%M}.", "bold"
    if outcome.is_generated:
        unbuilt = "There are no input files, so a build makes the generated sample."
        yield _GENERATED if outcome.last_built else unbuilt, "cyan"
    if outcome.built and outcome.last_built:
        yield f"Stale: {counted(len(outcome.built), 'table')}.", "yellow"
        width = max(map(len, outcome.built))
        for table, reason in outcome.built.items():
            yield f"  {table:<{width}}  {reason}", ""
    if outcome.unchanged:
        yield f"Up to date: {counted(len(outcome.unchanged), 'table')}.", "green"
    if outcome.removed:
        yield f"Nothing builds these now: {', '.join(outcome.removed)}.", "yellow"
    yield from _findings(outcome)


def check_summary(outcome: Outcome) -> Iterator[Line]:
    """Say what the files hold, once no fault was found in them."""
    if outcome.is_generated:
        yield (
            f"The settings are sound, and {outcome.warehouse.parent / 'raw'} has no files.",
            "bold",
        )
    else:
        yield "The files and settings are sound. Nothing was built.", "bold green"
    for table, rows in outcome.rows.items():
        if table.startswith("raw."):
            yield f"  {table}: {counted(rows, 'row')}", ""
    yield from _findings(outcome)


def rollback_summary(restored: Build) -> Iterator[Line]:
    """Say which build is back."""
    when = restored.finished_at.replace(tzinfo=UTC).astimezone()
    yield f"Restored build {restored.build_id}, of {when:%Y-%m-%d at %H:%M}.", "bold green"
    yield "Your files and settings are unchanged, and the next build starts from them.", ""


def suggest_query(sql_command: str, table: str) -> str:
    """Return a command that shows a table."""
    query = f"from {sql_name(table)}"
    return f"{sql_command} '{query}'" if '"' in query else f'{sql_command} "{query}"'


def _findings(outcome: Outcome) -> Iterator[Line]:
    by_reason = defaultdict(list)
    for name, reason in outcome.skipped.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield f"Skipped {', '.join(names)}: {reason.rstrip('.')}.", ""
    for table, columns in outcome.private.items():
        yield f"Private, so kept in {table} and out of the marts: {', '.join(columns)}.", ""
    if outcome.as_of:
        yield f"As of: {', '.join(f'{name} {day}' for name, day in outcome.as_of.items())}.", ""
    found = [check for check in outcome.checks if check.failing_rows]
    if outcome.checks:
        yield f"Checks: {len(outcome.checks) - len(found)} of {len(outcome.checks)} passed.", ""
    for warning in [check.describe() for check in found] + outcome.warnings:
        yield f"Warning: {warning}", "yellow"
