"""A new project: commented settings, and a template for each source."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from duckgrove.pipelines.application import Application
from duckgrove.pipelines.applications import all_applications
from duckgrove.pipelines.headers import USUAL_HEADERS
from duckgrove.pipelines.project import SETTINGS_FILE
from duckgrove.pipelines.settings import BuildSettings
from duckgrove.udf.reader.options import ReadOptions

_MAPPING_HELP = """\
# A file named after a source, with that source's headers, needs no settings: see templates/.
# Map any other to a source by renaming its headers:
#
#   [sources.sales]
#   file = "till export"
#   columns = { paid_at = "Date", amount = "Total" }
#
# or with a query over the files, which load as raw.<name>:
#
#   [sources.sales]
#   query = '''select "Date" as paid_at, price * quantity as amount from raw."till export"'''
#
# Under [files."till export"], or [files] for all of them, these settle what a file leaves open:
#"""


def start_project(folder: Path) -> list[tuple[Path, bool]]:
    """Write a project's starting files. Return each, with False if it was there and is kept."""
    applications = list(all_applications().values())
    files = {SETTINGS_FILE: _settings(applications), "templates/README.md": _guide(applications)}
    for application in applications:
        for source in application.sources:
            headers = ",".join(column.name for column in source.columns)
            # Without the byte order mark, Excel garbles a table that holds Chinese.
            text = f"\ufeff{source.packaged().rstrip()}" if source.packaged else headers
            files[f"templates/{source.name}.csv"] = text
    for name in ("raw", "sql", "templates"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    written = []
    for name, text in files.items():
        path = folder / name
        written.append((path, not path.exists()))
        if not path.exists():
            path.write_text(f"{text}\n", encoding="utf-8")
    return written


def _settings(applications: list[Application]) -> str:
    lines = ["# Each setting shows its default. To change one, remove the # before its name."]
    lines += ["", "[build]", *_commented(BuildSettings)]
    for application in applications:
        lines += ["", f"[{application.name}]", *_commented(application.settings)]
    lines += ["", "[headers]", "", "# Other headers that stand for a column, in any source."]
    lines += [f"# {column} = {_toml(headers)}" for column, headers in USUAL_HEADERS.items()]
    lines += ["", _MAPPING_HELP]
    for name, field in ReadOptions.model_fields.items():
        lines += _wrapped(f"  {name}: {field.description}")
    return "\n".join(lines)


def _commented(settings: type[BaseModel]) -> Iterator[str]:
    for name, field in settings.model_fields.items():
        default = to_jsonable_python(field.get_default(call_default_factory=True))
        yield ""
        yield from _wrapped(field.description or "")
        if default is None:
            example = "2026-12-31" if name == "as_of" else "..."
            yield f"# Not set by default. Write {name} = {example}"
        elif isinstance(default, dict) and default:
            yield from (f"# {name}.{_toml(key)} = {_toml(item)}" for key, item in default.items())
        else:
            yield f"# {name} = {_toml(default)}"


def _wrapped(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, 98)]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _guide(applications: list[Application]) -> str:
    lines = [
        "# Sources",
        "",
        "Fill in a template and save it in raw/. An application is built when its required",
        "sources are there. Optional columns may be blank or left out.",
    ]
    for application in applications:
        lines += ["", f"## {application.name}"]
        for source in application.sources:
            need = "required" if source.required else "optional"
            need += "; its template holds the packaged rows" if source.packaged else ""
            extra = " Further columns are kept." if source.keeps_extra else ""
            extra += " Private ones stay out of the marts." if source.is_personal else ""
            lines += ["", f"### {source.name} ({need})", "", f"{source.comment}{extra}", ""]
            lines += ["| Column | Kind | Required | Meaning |", "|---|---|---|---|"]
            lines += [
                f"| {c.name} | {c.kind} | {'yes' if c.required else 'no'} | {c.comment} |"
                for c in source.columns
            ]
    return "\n".join(lines)
