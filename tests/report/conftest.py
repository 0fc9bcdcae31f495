import html
import re
import shutil
from contextlib import contextmanager
from datetime import date

import duckdb
import pytest

from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.page import render, write_report
from duckgrove.pipelines.report.section import Tables
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE
from duckgrove.udf.connection import register


@pytest.fixture(scope="session")
def sample_pages(sample_project, tmp_path_factory):
    """The sample's report files, by language."""
    folder = tmp_path_factory.mktemp("reports")
    return {
        code: write_report(sample_project, code, folder / f"{code}.html") for code in ("en", "zh")
    }


@pytest.fixture(scope="session")
def text_of():
    """Call it with a page for the words on it, less the names of tables."""

    def read(page):
        page = re.sub(r"<(style|code)\b.*?</\1>", "", page, flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())

    return read


class ChangedSample:
    """Renders the sample as some statements leave it, then takes them back."""

    def __init__(self, connection):
        self.db = connection

    def __call__(self, sql, only=None, language="en", today=date(2000, 1, 1)):
        """`only` leaves out the other applications, whose charts take time."""
        keys = {
            "revenue": ["revenue_forecast"],
            "customers": ["product_demand"],
            "power": ["power_model_status", "arrears_worklist"],
            "meals": ["meal_plan_status"],
        }
        with self._undone():
            self.db.execute(sql)
            for application, tables in keys.items():
                for table in tables if only not in (None, application) else ():
                    self.db.execute(f"drop table if exists results.{table}")
            return render(Tables(self.db), Language(language), "shop", today)

    @contextmanager
    def _undone(self):
        self.db.begin()
        try:
            yield
        finally:
            self.db.rollback()


@pytest.fixture(scope="session")
def changed(sample_project, tmp_path_factory):
    copy = shutil.copy(sample_project / WAREHOUSE_FILE, tmp_path_factory.mktemp("changed"))
    with duckdb.connect(copy) as connection:
        yield ChangedSample(register(connection))
