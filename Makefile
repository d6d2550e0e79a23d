# Each target sets up what it needs in .venv, with Python 3.11 or later.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin

.PHONY: help demo test lint man check-man check-examples check-install clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "%-15s %s\n", $$1, $$2}'

demo: $(VENV)/installed-web ## Search the example marks, and write a report
	@mkdir -p build
	$(BIN)/hovw-index build build/demo.idx examples/marks --metadata examples/marks.csv
	$(BIN)/hovw-search build/demo.idx examples/marks/fox-badge.png -k 6 --format table
	$(BIN)/hovw-search build/demo.idx examples/marks/*-wordmark.png -k 6 -o build/demo.html
	@echo "Open build/demo.html, or run: $(BIN)/hovw-serve build/demo.idx"

test: $(VENV)/installed-test ## Run the tests
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: $(VENV)/installed-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

man: $(VENV)/installed-dev ## Regenerate man/ from the commands' help and from docs/
	$(BIN)/python man/generate.py

check-man: $(VENV)/installed-dev ## Fail if man/ is out of date
	$(BIN)/python man/generate.py --check

check-examples: $(VENV)/installed-test ## Run the regression recipe and the example Makefiles
	examples/regression.sh
	$(MAKE) --no-print-directory -C examples OUT="$(CURDIR)/build/examples" all hu
	$(MAKE) --no-print-directory -C examples/uspto OUT="$(CURDIR)/build/uspto"

check-install: $(VENV)/installed-dev ## Install from a wheel and a git URL, and search with each
	.ci/check-install $(BIN)/python

clean: ## Remove what the other targets made, apart from .venv
	rm -rf build dist examples/out examples/uspto/out

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
	    || { echo "hovw needs Python 3.11 or later: try make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
