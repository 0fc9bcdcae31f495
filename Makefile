PYTHON ?= python3
BIN := .venv/bin
# The tests need some 200 packages, which uv installs several times faster than pip.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
# In a place of its own, since dbt's pins would hold it back.
MYPY := $(BIN)/uv tool run --quiet --python $(BIN)/python "mypy>=2.5"

.PHONY: demo test lint clients docs

demo: .venv/run.ready
	$(BIN)/python cli.py build

test: .venv/dev.ready
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/dev.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MYPY) --python-executable $(BIN)/python

# dbt, the notebooks and DuckDB 1.1. Without them, `make test` skips their tests.
clients: .venv/clients.ready

docs: .venv/run.ready
	$(BIN)/python -m duckgrove.udf.reference.page > docs/reference.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

.venv/run.ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.ready: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/run.ready

.venv/clients.ready: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable ".[dev,clients]"
	$(INSTALL) --target .venv/duckdb-1.1 "duckdb==1.1.*"
	touch $@ .venv/dev.ready .venv/run.ready
