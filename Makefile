PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install up down reset lint test

## Stream the sample answers through a real worker, and print the verdicts.
demo: install
	@$(BIN)/python -m deploy.local.demo

install: .venv/.installed

.venv/.installed: pyproject.toml
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@

## Start Kafka, OpenSearch and Redis on loopback. Their data stays until `make reset`.
up: install
	@$(BIN)/python -m deploy.local up

down reset:
	@test ! -x $(BIN)/python || $(BIN)/python -m deploy.local $@

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

## The tests use the servers of `make up` if those run, and otherwise start and stop their own.
test: lint
	$(BIN)/pytest
