PYTHON ?= python3
BIN := .venv/bin
PACKAGES := analysis api common dash_app loader model parsing queries store
# A strict editable install links files one by one, so it is repeated when the list of files changes.
FILES := $(shell find $(PACKAGES) -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
# Where a package's newest release has no wheel for this machine, as on Intel Macs, an older wheel beats compiling it.
INSTALL := PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --disable-pip-version-check --prefer-binary
# Container images set this. Every process would then compile the source of all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-model test-long lint docs bench install

demo: install
	$(BIN)/syntaxlens demo $(ARGS)

test: install .venv/dev
	$(BIN)/python scripts/install_browser.py
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

# The tests that run real models. They install the `model` extra (6 GB on Linux), and download GPT-2 and Pythia.
test-model: install .venv/dev .venv/model
	$(BIN)/python scripts/install_browser.py
	$(BIN)/pytest tests/model $(ARGS)

# What takes too long for every change: the long tests, the journeys in Firefox, and the database's tests on the newest Neo4j.
test-long: install .venv/dev .venv/firefox
	$(BIN)/python scripts/install_browser.py --firefox
	PYTHONPATH=.venv/firefox SYNTAXLENS_TEST_BROWSER=firefox $(BIN)/pytest tests/app/test_journeys.py
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --long
	$(BIN)/pytest --newest-neo4j $(addprefix tests/test_,loading.py patterns.py find.py guard.py rules.py comparing.py analyse.py)

lint: install .venv/dev .venv/biome/bin/biome
	.venv/biome/bin/biome lint --error-on-warnings dash_app
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python scripts/write_docs.py

bench: install .venv/dev
	$(BIN)/python scripts/install_browser.py
	$(BIN)/python benchmarks/run.py $(ARGS)

install: .venv/files-$(FILES)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip

.venv/files-$(FILES): pyproject.toml | $(BIN)/python
	@echo "Installing into .venv (a minute or two, the first time)" >&2
	@$(INSTALL) --editable . --config-settings editable_mode=strict
	@rm -f .venv/files-* && touch $@

.venv/biome/bin/biome: | install
	$(BIN)/python scripts/install_biome.py .venv/biome

# Playwright 1.66 opens every window with a command that Firefox ESR does not know.
.venv/firefox: | install
	$(INSTALL) --target $@ playwright==1.62.0

.venv/dev: pyproject.toml | install
	@$(INSTALL) --editable '.[dev]' --config-settings editable_mode=strict
	@touch $@

.venv/model: pyproject.toml | install
	@$(INSTALL) --editable '.[model,model-dev]' --config-settings editable_mode=strict
	@touch $@
