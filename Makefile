PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test lint lock

run: .venv/installed
	$(BIN)/thermdata app

demo: .venv/installed
	$(BIN)/thermdata demo

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

# Record what .venv holds as the tested versions.
lock:
	{ echo '# The tested versions, written by `make lock`.'; $(BIN)/pip freeze --exclude-editable; } > constraints.txt

.venv/installed: pyproject.toml requirements.txt constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "thermdata needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
