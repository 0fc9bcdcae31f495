"""A toy application in place of the real ones, so that these tests exercise the build alone."""

import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet

from duckgrove.cli import main
from duckgrove.pipelines import inputs, project, steps, templates
from duckgrove.pipelines.application import Application, ApplicationSettings, Column, Source


class ShopSettings(ApplicationSettings):
    label: str = "shop"


SHOP = Application(
    "shop",
    (
        Source(
            "till",
            "Payments.",
            (
                Column("paid_on", "date", "The day."),
                Column("amount", "money", "The money."),
                Column("outlet", "id", "The outlet.", required=False),
            ),
            keeps_extra=True,
        ),
        Source("staff", "Staff.", (Column("heads", "integer", "People."),), required=False),
    ),
    ShopSettings,
    "select max(paid_on) from {{ source('till') }}",
)
TOTAL = """-- Takings.
-- Grain: one row.
--
-- total: All the money,
--   summed.
select sum(amount) as total, max(paid_on) as paid_on, {{ settings.label }} as label
from {{ source('till') }} where paid_on <= {{ as_of }}
"""


@pytest.fixture
def shop(build_project, tmp_path, monkeypatch):
    """A builder for a project with one file, whose step `marts.total` gives 30."""
    packaged = tmp_path / "packaged"
    (packaged / "shop/marts").mkdir(parents=True)
    (packaged / "shop/marts/total.sql").write_text(TOTAL)

    def write_sample(_application, folder):
        rows = pa.table({"paid_on": ["2026-12-31"], "amount": [999]})
        parquet.write_table(rows, folder / "till.parquet")
        return {"till": folder / "till.parquet"}

    monkeypatch.setattr(project, "all_applications", lambda: {"shop": SHOP})
    monkeypatch.setattr(steps, "PACKAGED_SQL", packaged)
    monkeypatch.setattr(templates, "PACKAGED_SQL", packaged)
    monkeypatch.setattr(inputs, "write_sample", write_sample)
    build_project.write({"raw/till.csv": "paid_on,amount\n2020-01-01,10\n2020-01-09,20\n"})
    return build_project


@pytest.fixture
def run(build_project):
    """Run a command on the project."""

    def run_command(*words):
        build_project.close()
        arguments = [*words, "--project", str(build_project.folder)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run_command
