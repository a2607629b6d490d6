PYTHON ?= python3

.PHONY: run test lint

run: .venv/installed
	.venv/bin/flowdemo serve

test: .venv/installed-dev
	.venv/bin/pytest

lint: .venv/installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -e .
	touch $@

.venv/installed-dev: .venv/installed tests/requirements.txt
	.venv/bin/python -m pip install -r tests/requirements.txt
	touch $@
