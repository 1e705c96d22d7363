PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: reproduce test test-slow lint pins

reproduce: .venv/core-installed
	@$(BIN)/cogtransfer reproduce --out results

PYTEST := $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

test: .venv/dev-installed
	$(PYTEST) -m "not slow"

test-slow: .venv/dev-installed
	$(PYTEST) -m slow

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run it after changing the dependencies in pyproject.toml. It needs uv, which `make test` installs.
UV ?= $(BIN)/uv
pins:
	$(UV) export --quiet --all-extras --no-hashes --no-emit-project --no-header --no-annotate -o constraints.txt
	rm -f .ci/lowest.txt
	$(UV) pip compile --quiet --resolution lowest-direct --python-version 3.11 --no-build --no-header --no-annotate \
		$(addprefix --extra=,bayes cluster gym postgres) pyproject.toml -o .ci/lowest.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing cogtransfer into .venv. This is done once, and takes a minute or two."
	$(INSTALL) --editable .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing cogtransfer and its test tools into .venv. This is done once, and takes a few minutes."
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/core-installed
