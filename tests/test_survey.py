"""The benchmark of everything leaves nothing out."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from duckgrove.cli import main

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def test_every_function_and_command_has_a_case(db, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    called = {re.match(r"\w+", call.sql)[0] for call in import_module("survey_calls").CALLS}
    assert called == {name for (name,) in db.sql("select name from grove_functions()").fetchall()}
    commands = import_module("survey_commands").COMMANDS
    assert {command.arguments[0] for command in commands} == set(main.commands)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads Linux's peak memory.")
def test_a_pattern_picks_its_rows():
    printed = subprocess.check_output(
        [sys.executable, BENCHMARKS / "survey.py", "discretize on one row"], text=True
    )
    _, _, row = printed.splitlines()
    assert re.fullmatch(r"\| discretize \| one row \|.*\| pandas' qcut \|.*\| [\d.]+x \|", row)
