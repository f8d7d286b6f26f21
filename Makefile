# The oldest and the newest that pyproject.toml allows.
PYTHONS ?= python3.11 python3.14
START := $(or $(PYTHON),python3) start.py
BIN := .venv/bin

.PHONY: run demo test install test-install lint lock

run demo test install:
	@$(START) $@

# Slow, and needs the network and 10 GB of disk, so it is no part of `make test`.
test-install: install
	$(BIN)/python -P harness/installing.py $(PYTHONS)

lint: install node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

# Record what .venv holds as the tested versions. A build's suffix, such as +cpu, differs between machines.
lock:
	{ echo '# The tested versions, written by `make lock`.'; $(BIN)/pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt

node_modules/.package-lock.json: package-lock.json
	npm ci
