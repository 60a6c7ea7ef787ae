PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: train test faults lint benchmark constraints

# Ten minutes of Breakout. ARGS come last, so they win: make train ARGS="--minutes 30"
train: .venv/with-core
	$(BIN)/mikiri train breakout --minutes 10 $(ARGS)

# Most tests wait for a window or a cluster, so two files run at once.
test: .venv/with-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# Faults and scaling, which take too long for every change. Those on containers need Docker and root.
faults: .venv/with-dev
	$(BIN)/pytest -m long $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/with-bench
	$(BIN)/python -m benchmarks.time_to_score $(ARGS)

# Pins what pyproject.toml asks for, on every system. ARGS=--upgrade moves the pins on.
constraints: $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--quiet --no-header --no-annotate --output-file constraints.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else \
		"mikiri needs Python 3.11 to 3.14. Name one, as in: make train PYTHON=python3.12")'
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. PyTorch is large, so the first time takes a few minutes."
	@$(PIP) --editable '.$(if $(filter-out core,$*),[$*])'
	@touch $@
