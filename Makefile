PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run demo test redis

install: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

run: install
	$(BIN)/earlyrisk serve

demo: install
	$(BIN)/earlyrisk demo

test: install redis
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

redis:
	@sh tests/install-redis.sh
