import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Keep the clients from reporting usage, seeking updates or writing to the home folder."""
    for name in ("DO_NOT_TRACK", "MARIMO_SKIP_UPDATE_CHECK", "PLOOMBER_VERSION_CHECK_DISABLED"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PLOOMBER_STATS_ENABLED", "false")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("library", ["pandas", "polars", "lazy polars"])
def test_a_frame_is_found_by_its_variable_name(db, need_modules, library):
    columns = {"地区": ["市内", "农村"] * 20, "returns": ["yes", "no"] * 20}
    if library == "pandas":
        visits = pd.DataFrame(columns).astype({"地区": "category"})
    else:
        need_modules("polars")
        import polars as pl

        visits = pl.DataFrame(columns) if library == "polars" else pl.LazyFrame(columns)
    trained = db.sql("from train_classifier('visits', 'returns')")
    model = trained.to_arrow_table() if library == "pandas" else trained.pl()
    scored = db.sql("select returns = prediction from predict('model', 'visits')").fetchall()
    assert scored == [(True,)] * 40, (visits, model)


def test_the_jupysql_notebook_runs_in_a_kernel(need_modules):
    need_modules("nbclient", "ipykernel", "sql")
    import nbclient
    import nbformat

    notebook = nbformat.read(EXAMPLES / "notebooks/jupysql_loyalty.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=300)
    rules, scores = (cell.outputs[-1].data["text/plain"] for cell in notebook.cells[-2:])
    assert '"spend" > 40' in rules
    assert scores.split() == ["spend", "prediction", "0", "75", "True"]


def test_the_marimo_notebook_runs(need_modules):
    need_modules("marimo", "polars")
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['app'].run()[1]['loyalty_rules'].rows())"
    command = [sys.executable, "-c", script, EXAMPLES / "notebooks/marimo_loyalty.py"]
    assert """('"spend" > 40', True, 59)""" in subprocess.check_output(command, text=True)


def test_dbt_trains_scores_and_forecasts(need_modules, tmp_path):
    need_modules("dbt")
    project = shutil.copytree(EXAMPLES / "dbt", tmp_path / "dbt")
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "run"]
    ran = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    with duckdb.connect(project / "shop.duckdb") as plain:
        right = plain.sql("select count(*) from loyalty_scores where prediction = came_back")
        assert right.fetchall() == [(300,)]
        week = plain.sql("select forecast from sales_forecast order by day").fetchall()
        assert [value for (value,) in week] == pytest.approx([100] * 5 + [160] * 2, rel=0.1)
