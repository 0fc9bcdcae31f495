"""Gathering the sections, and writing the page."""

import shutil
import tempfile
from datetime import date
from pathlib import Path

import duckdb
import jinja2

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.faults import explained_faults
from duckgrove.pipelines.report import customers, meals, power, provenance, revenue
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Section, Tables
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE, open_database
from duckgrove.udf.connection import register

REPORT_FILE = "report.html"
_APPLICATIONS = {"revenue": revenue, "customers": customers, "power": power, "meals": meals}


def write_report(folder: Path, language: str = "en", output: Path | None = None) -> Path:
    """Report on the project's last build, in `en` or `zh`, and return the file's path."""
    warehouse = (folder / WAREHOUSE_FILE).resolve()
    output = output or folder / REPORT_FILE
    if output.suffix.lower() not in (".html", ".htm"):
        raise GroveError(f"The report is a web page, so its name must end in .html: {output}")
    if not output.parent.is_dir():
        raise GroveError(f"There is no folder {output.parent} to write the report in.")
    unbuilt = GroveError(f"Nothing has been built in {folder} yet. Run build first.")
    if not warehouse.exists():
        raise unbuilt
    with explained_faults(warehouse), open_database(warehouse, read_only=True) as connection:
        tables = Tables(register(connection))
        if not tables.rows("from meta.builds"):
            raise unbuilt
        page = render(tables, Language(language), folder.resolve().name, date.today())
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        draft = Path(scratch, REPORT_FILE)
        draft.write_text(page, encoding="utf-8")
        # It names debtors and children's allergies, so it is as private as the warehouse.
        shutil.copymode(warehouse, draft)
        draft.replace(output)
    return output


def render(tables: Tables, say: Language, project: str, today: date) -> str:
    """Return the page, with a section for each application that has results."""
    sections: list[Section] = []
    for name, application in _APPLICATIONS.items():
        try:
            section = application.section(tables, say)
        except duckdb.BinderException as error:
            raise GroveError(
                f"The {name} tables lack something that the report reads. Build again, and "
                f"check that any step you replaced keeps its columns.\n{plain_message(error)}"
            ) from None
        sections += [section] if section else []
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=say, today=today)
    return environment.get_template("page.html").render(
        project=project, sections=sections, build=provenance.gather(tables)
    )
