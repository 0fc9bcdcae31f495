"""The commands. Each one parses, calls and prints, and imports what it needs when it runs."""

import io
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from duckgrove import __version__
from duckgrove.errors import GroveError, plain_message

_DEFAULT_PROJECT = Path("warehouse")
_project_option = click.option(
    "--project",
    type=click.Path(file_okay=False, path_type=Path),
    default=_DEFAULT_PROJECT,
    show_default=True,
    help="The project folder.",
)
_tables_option = click.option(
    "--select",
    "-s",
    multiple=True,
    metavar="NAME",
    help="Only this schema or table, such as results or marts.daily_revenue. May be repeated.",
)


class _Commands(click.Group):
    """Shows a fault that the user can mend as a message, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C.
                raise click.Abort from None
            raise
        except (GroveError, OSError) as error:
            raise click.ClickException(plain_message(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="duckgrove")
def main() -> None:
    """Turn a folder of exports into a DuckDB warehouse, and learn from it in SQL.

    Start with `build`: with no files of yours, it builds a generated sample.
    """
    # A pipe's own encoding, such as cp1252 on Windows, cannot carry Chinese names.
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


@main.command()
@_project_option
@click.option(
    "--select",
    "-s",
    multiple=True,
    metavar="NAME",
    help="Build only this application or table, with what it needs. May be repeated.",
)
@click.option("--full", is_flag=True, help="Also build what is up to date.")
@click.option(
    "--drop-missing",
    is_flag=True,
    help="Go on when a source is gone or empty, and give up what was made from it.",
)
def build(project: Path, select: tuple[str, ...], full: bool, drop_missing: bool) -> None:
    """Build the warehouse from the files in raw/.

    Example: duckgrove build --select customers
    """
    from rich.console import Console
    from rich.text import Text

    from duckgrove.pipelines import build as pipeline
    from duckgrove.pipelines.summary import build_summary

    console = Console(stderr=True)
    with _pointing_to_failed_rows(project), console.status("Looking for changes") as spinner:

        def show(table: str) -> None:
            if console.is_terminal:
                spinner.update(Text(f"Building {table}"))
            else:
                click.echo(f"Building {table}", err=True)

        outcome = pipeline.build(
            project, select, full=full, drop_missing=drop_missing, on_progress=show
        )
    _print(build_summary(outcome, _command("sql", project)))


@main.command()
@_project_option
def check(project: Path) -> None:
    """List all the faults in the files and settings. It builds nothing."""
    from duckgrove.pipelines import build as pipeline
    from duckgrove.pipelines.summary import check_summary

    with _pointing_to_failed_rows(project):
        _print(check_summary(pipeline.check(project)))


@main.command()
@_project_option
def init(project: Path) -> None:
    """Start a project, with commented settings and a template for each source.

    Example: duckgrove init --project shop
    """
    from duckgrove.pipelines.scaffold import start_project

    for path, is_new in start_project(project):
        click.echo(f"{'Wrote' if is_new else 'Kept '} {path}")
    click.echo(f"\nPut your files in {project / 'raw'}, then run: {_command('build', project)}")


@main.command()
@_project_option
def status(project: Path) -> None:
    """Say which tables are stale, and why. It changes nothing."""
    from duckgrove.pipelines import build as pipeline
    from duckgrove.pipelines.summary import status_summary

    _print(status_summary(pipeline.status(project)))


@main.command()
@_project_option
@click.option("--undo", is_flag=True, help="Bring back the build that was rolled back.")
def rollback(project: Path, undo: bool) -> None:
    """Restore the previous build. Your own tables, views and macros stay as they are now."""
    from duckgrove.pipelines import rollback as pipeline
    from duckgrove.pipelines.summary import rollback_summary

    _print(rollback_summary(pipeline.rollback(project, undo=undo)))


@main.command()
@click.argument("query", required=False)
@_project_option
@click.option("--file", "-f", "script", type=click.File("rb"), help="Run the SQL in this file.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "markdown"], case_sensitive=False),
    default="table",
    help="A table shows up to 40 rows; the others print them all.",
)
@click.option("--write", is_flag=True, help="Let the SQL change the warehouse.")
@click.option("--failed", is_flag=True, help="Query the checks of the last failed build.")
def sql(
    query: str | None, project: Path, script: BinaryIO | None, form: str, write: bool, failed: bool
) -> None:
    """Run QUERY, a file or standard input, with the functions loaded. With none, open a shell.

    Example: duckgrove sql "from results.customer_rules"
    """
    from duckgrove.pipelines.query import open_session, run_script
    from duckgrove.pipelines.text_files import decode

    if script is not None:
        if query is not None:
            raise click.UsageError("Give either a query or --file, not both.")
        query = decode(script.read(), script.name)
    elif query == "-" or (query is None and not sys.stdin.isatty()):
        query = decode(sys.stdin.buffer.read(), "Standard input")
    elif query is None and not sys.stdout.isatty():
        raise click.UsageError("The shell needs a terminal. Give a query, or --file.")
    with open_session(project, write=write, failed=failed) as session:
        if query is None:
            from duckgrove.pipelines.shell import run_shell

            sys.exit(run_shell(session))
        run_script(session, query, sys.stdout, form)


@main.command()
@_project_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["parquet", "csv", "xlsx"], case_sensitive=False),
    help="Parquet by default, or a workbook if --to ends in .xlsx.",
)
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    help="A folder or an .xlsx file. By default, exports/ in the project.",
)
@_tables_option
def export(project: Path, form: str | None, to: Path | None, select: tuple[str, ...]) -> None:
    """Write the marts and results as Parquet, CSV or an Excel workbook.

    Example: duckgrove export --select results --to results.xlsx
    """
    from duckgrove.pipelines.delivery import export as pipeline

    click.echo(pipeline.export(project, to, form, select))


@main.command()
@click.argument("url", envvar="DUCKGROVE_POSTGRES_URL")
@_project_option
@_tables_option
@click.option("--prefix", default="", help="Put this before each schema's name, as in shop_marts.")
def publish(url: str, project: Path, select: tuple[str, ...], prefix: str) -> None:
    """Copy the marts and results to PostgreSQL, in one transaction.

    URL may come from DUCKGROVE_POSTGRES_URL. The password comes from PGPASSWORD.

    Example: duckgrove publish postgresql://analyst@localhost/reports
    """
    from duckgrove.pipelines.delivery import publish as pipeline

    click.echo("\n".join(pipeline.publish(project, url, select, prefix)))


@main.command()
@_project_option
@click.option(
    "--language",
    "--lang",
    type=click.Choice(["en", "zh"], case_sensitive=False),
    default="en",
    show_default=True,
    help="English or Chinese.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, instead of report.html in the project folder.",
)
def report(project: Path, language: str, output: Path | None) -> None:
    """Write one HTML page that says what to do, and how far to trust it.

    Example: duckgrove report --language zh
    """
    from duckgrove.pipelines.report.page import write_report

    click.echo(f"Wrote {write_report(project, language, output)}")


@contextmanager
def _pointing_to_failed_rows(project: Path) -> Iterator[None]:
    from duckgrove.pipelines.checks import ChecksFailed
    from duckgrove.pipelines.summary import suggest_query

    try:
        yield
    except ChecksFailed as error:
        query = suggest_query(f"{_command('sql', project)} --failed", error.tables[0])
        raise GroveError(f"{error}\nNothing was changed. To see the rows: {query}") from None


def _command(name: str, project: Path) -> str:
    """Return a command as this user would type it."""
    program = click.get_current_context().find_root().info_name or "duckgrove"
    words = [f"python {sys.argv[0]}" if program.endswith(".py") else program, name]
    if project != _DEFAULT_PROJECT:
        words += ["--project", shlex.quote(project.as_posix())]
    return " ".join(words)


def _print(lines: Iterable[tuple[str, str]]) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    for text, style in lines:
        console.print(text, style=style)
