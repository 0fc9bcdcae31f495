"""The package works once installed, and its layers import one way."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

PACKAGE = Path(__file__).parent.parent / "duckgrove"


def test_the_wheel_builds_a_project_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(PACKAGE.parent)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"duckgrove"}
    raw = tmp_path / "warehouse" / "raw"
    raw.mkdir(parents=True)
    (raw / "sales.csv").write_text("paid_at,amount\n2026-03-02,5.50\n2026-03-02,7\n")

    def run(*arguments):
        return subprocess.check_output(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
            encoding="utf-8",
        )

    assert str(tmp_path) in run("-c", "import duckgrove; print(duckgrove.__file__)")
    run("-m", "duckgrove", "build", "--select", "marts.daily_revenue")
    assert "12.5" in run("-m", "duckgrove", "sql", "select revenue from marts.daily_revenue")


@pytest.mark.parametrize(
    ("layer", "above"), [("udf", ("pipelines", "cli")), ("pipelines", ("cli",))]
)
def test_imports_run_one_way(layer, above):
    imported = {
        f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    forbidden = tuple(f"duckgrove.{name}" for name in above)
    assert imported and [name for name in imported if name.startswith(forbidden)] == []
