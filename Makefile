PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST_ARGS ?=
LAB_ARGS ?=

.PHONY: lab test test-light lint generate benchmark

# JupyterLab saves as it goes, so it gets a copy of the lessons. In a container the user is often root.
lab: $(VENV)/.lab
	$(BIN)/vkinteractive setup
	$(BIN)/vkinteractive course lessons
	$(BIN)/jupyter lab --allow-root $(LAB_ARGS) lessons/01_first_graph.ipynb

test: $(VENV)/.dev
	$(BIN)/vkinteractive setup --validation
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

# Without PyTorch, models or a browser.
test-light: $(VENV)/.test
	$(BIN)/vkinteractive setup --validation
	$(BIN)/pytest -n auto -m "not large_download" $(PYTEST_ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python tools/generate.py --check

generate: $(VENV)/.dev
	$(BIN)/python tools/generate.py

benchmark: $(VENV)/.benchmark
	$(BIN)/vkinteractive setup
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv --upgrade-deps $(VENV)

install.lab := -e ".[lab]"
install.test := -e . --group test
install.dev := -e ".[lab,torch]" --group dev
install.benchmark := $(install.dev) --group benchmark

$(VENV)/.lab $(VENV)/.test $(VENV)/.dev $(VENV)/.benchmark: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install $(install$(@F))
	touch $@
