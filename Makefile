PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run demo test programs

install: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

run: install
	$(BIN)/earlyrisk serve

demo: install
	$(BIN)/earlyrisk demo

test: install programs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

programs:
	@sh tests/install-programs.sh
