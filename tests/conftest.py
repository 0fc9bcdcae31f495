import os
from pathlib import Path

import pytest

import duckgrove


@pytest.fixture
def db():
    """An empty in-memory database that has the functions."""
    with duckgrove.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the repository does not hold."""
    if not os.environ.get("DUCKGROVE_DATA"):
        pytest.skip("set DUCKGROVE_DATA to the folder of public data sets")
    return Path(os.environ["DUCKGROVE_DATA"]).resolve()
