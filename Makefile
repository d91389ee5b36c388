PYTHON ?= python3
CORES ?= all
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: run paper test lint test-slow test-slurm test-install bench bytecode

run: $(VENV)/.installed bytecode
	"$(BIN)/snakemake" --cores $(CORES)

paper: $(VENV)/.installed bytecode
	"$(BIN)/snakemake" --cores $(CORES) --configfile config/paper.yaml

test: lint
	"$(BIN)/pytest" -n 2

lint: $(VENV)/.installed-dev bytecode
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIN)/snakemake" --lint
	"$(BIN)/snakefmt" --check Snakefile workflow

test-slow: $(VENV)/.installed-dev bytecode
	"$(BIN)/pytest" -m slow

# Needs root: it starts SLURM's daemons, in namespaces of their own.
test-slurm: $(VENV)/.installed-dev $(VENV)/.installed-slurm bytecode
	tests/study/slurm_node.sh "$(BIN)/pytest" -m slow tests/study/test_slurm.py

test-install:
	tests/study/installed.sh "$(PYTHON)"

bench: $(VENV)/.installed-bench bytecode
	"$(BIN)/python" -m benchmarks

# Without bytecode, each of a study's processes takes longer to start than to search.
bytecode: $(VENV)/.installed
	"$(BIN)/python" -m compileall -q src

$(VENV)/.installed: pyproject.toml
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 14) and "racegp needs Python 3.14 or newer: make PYTHON=python3.14")'
	"$(PYTHON)" -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --editable .
	touch "$@"

$(VENV)/.installed-%: $(VENV)/.installed
	"$(BIN)/pip" install --quiet --editable ".[$*]"
	touch "$@"
