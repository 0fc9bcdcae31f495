"""Training data that cannot fit is refused with the way out. The free memory here is made up."""

import re
import sys
from types import SimpleNamespace

import duckdb
import psutil
import pytest

import duckgrove

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems grow their swap.")

MATRIX = 8 * 200_000 * 10


@pytest.fixture
def large():
    features = ", ".join(f"range % {n + 2} as x{n}" for n in range(10))
    with duckgrove.connect() as connection:
        connection.execute(f"create view my_table as select {features}, range y from range(200000)")
        yield connection


def leave_free(monkeypatch, *readings, swap=0):
    """Have the system report each reading in turn, and then the last for ever."""
    left = iter(readings)
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(available=next(left, readings[-1]))
    )
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=swap))


def train(connection, data="'my_table'"):
    call = f"train_regressor({data}, 'y', algorithm := 'ridge')"
    return connection.sql(f"select status from {call}").fetchall()


@pytest.mark.parametrize("readings", [(MATRIX - 1, MATRIX), (2 * MATRIX - 1, MATRIX - 1)])
def test_the_matrix_or_its_copy_is_refused_and_the_way_out_works(large, monkeypatch, readings):
    leave_free(monkeypatch, *readings)
    with pytest.raises(duckdb.Error, match="200,000 rows of 10 features needs at least 16 MB") as e:
        train(large)
    [sample] = re.findall(r"such as ('.*?')", str(e.value))
    assert train(large, sample) == [("ok",)]


@pytest.mark.parametrize(("memory", "swap"), [(MATRIX, 0), (1, MATRIX - 1)])
def test_what_just_fits_in_memory_and_swap_is_trained(large, monkeypatch, memory, swap):
    leave_free(monkeypatch, memory, swap=swap)
    assert train(large) == [("ok",)]
