PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/run.ready
	$(BIN)/python cli.py build

test: .venv/dev.ready
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/dev.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/run.ready
