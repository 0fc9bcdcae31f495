"""The docs' examples run, print what they show, and leave nothing undocumented."""

import re
import shutil
from pathlib import Path

import pytest

import duckgrove
from duckgrove.cli import main
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE
from duckgrove.udf.models.algorithm import REGISTRY, find_algorithm

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
EXAMPLE = re.compile(r"^```sql\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def cells(lines):
    return [[cell.strip() for cell in line.strip().split("|")] for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, sample_project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with duckgrove.connect(shutil.copy(sample_project / WAREHOUSE_FILE, tmp_path)) as db:
        for sql, shown in EXAMPLE.findall(page.read_text(encoding="utf-8")):
            result = db.sql(sql)
            rows = [] if result is None else [result.columns, *result.fetchall()]
            printed = ["|".join("NULL" if v is None else str(v) for v in row) for row in rows]
            assert not shown or cells(printed) == cells(shown.splitlines()), "\n".join(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_function_algorithm_option_and_command_is_documented(db):
    macros = db.sql("select function_name from duckdb_functions() where database_name = 'temp'")
    names = [name for (name,) in macros.fetchall()] + list(main.commands)
    for task, algorithms in REGISTRY.items():
        for name in algorithms:
            names += [name, *find_algorithm(task, name).options.model_fields]
    assert "predict" in names
    assert [name for name in names if not re.search(rf"`(duckgrove )?{name}\b", MANUAL)] == []
