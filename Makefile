# Each target sets up what it needs in .venv. Python 3.14 and Rust 1.100 must be installed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find rust python -name '*.rs' -o -name '*.py' -o -name '*.pyi' -o -name 'report.*' -o -name Cargo.toml)
# The published data sets, for the rows of the benchmarks that need them.
DATA ?=

.PHONY: demo test test-checked test-lowest test-integrations lint bench

demo: $(VENV)/.built
	$(BIN)/python examples/demo.py

test: $(VENV)/.built $(VENV)/.extra-test $(VENV)/.gensim
	cargo test --locked -p rhodelta-core
	$(BIN)/python -m pytest

test-checked: $(VENV)/.built $(VENV)/.extra-test
	.ci/test-checked $(BIN)/python

test-lowest: $(VENV)/.built
	.ci/test-lowest $(BIN)/python

test-integrations: $(VENV)/.built
	.ci/test-integrations $(BIN)/python

lint: $(VENV)/.built $(VENV)/.extra-test $(VENV)/.extra-lint
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps -p rhodelta-core
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml rhodelta._core

# hdbscan-rs builds on Python 3.14 only with this.
bench: export PYO3_USE_ABI3_FORWARD_COMPATIBILITY = 1
bench: $(VENV)/.built $(VENV)/.extra-bench $(VENV)/.gensim
	$(BIN)/python benches/speed.py $(if $(DATA),--data $(DATA))

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet .
	touch $@

$(VENV)/.gensim: | $(BIN)/python
	.ci/install-gensim $(BIN)/python
	touch $@

$(VENV)/.extra-%: pyproject.toml | $(VENV)/.built
	$(BIN)/python -m pip install --quiet ".[$*]"
	touch $@
