PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint generate bench soak

demo: .venv/.base
	$(BIN)/paceline run examples/quickstart/benchmark.yaml

# hack/test makes `lint` itself, so that the cluster starts meanwhile.
test:
	hack/test

test-all:
	hack/test --all $(PARTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=hack $(BIN)/mypy --explicit-package-bases hack/test_storage hack/generate.py hack/manifests.py benchmarks
	$(BIN)/lint-imports
	$(BIN)/python hack/generate.py --check
	hack/javascript/lint

generate: .venv/.base
	$(BIN)/python hack/generate.py

bench: .venv/.dev
	$(if $(filter cache cluster pod-memory,$(or $(filter-out --%,$(PARTS)),cluster)),hack/cluster up)
	$(BIN)/python -m benchmarks $(PARTS)

soak: .venv/.dev
	hack/cluster up
	$(BIN)/python -m benchmarks --soak $(PARTS)

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Paceline needs Python 3.11 or later: set PYTHON")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

# Few of these packages' thousands of modules are ever imported, and those are compiled then.
.venv/.dev: .venv/.base
	$(PIP) --no-compile -e '.[cluster,dev]'
	touch $@
