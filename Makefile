PYTHON ?= python3
# The oldest and the newest that pyproject.toml allows.
PYTHONS ?= python3.11 python3.14
BIN := .venv/bin

.PHONY: run demo test test-install lint lock

run: .venv/installed
	$(BIN)/thermdata app

demo: .venv/installed
	$(BIN)/thermdata demo

test: .venv/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Slow, and needs the network and 10 GB of disk, so it is no part of `make test`.
test-install:
	$(PYTHON) -P harness/installing.py $(PYTHONS)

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
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "thermdata needs Python 3.11 to 3.14: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci
