PYTHON ?= python3
BIN := .venv/bin
# Three workers keep two cores busy, since tests also wait for browsers, servers and the disk.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal
# The tests start hundreds of processes, which would each recompile the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test coverage lint lint-js lint-python lint-types test-programs bench-server check-probes check-installs constraints

demo: .venv/core-installed
	$(BIN)/normstudy demo --out demo $(ARGS)

test:
	$(MAKE) --jobs=3 lint test-programs
	$(PYTEST) $(ARGS)

# Line coverage of the test processes. Servers that the tests start as subprocesses are not measured.
coverage: .venv/dev-installed test-programs
	COVERAGE_CORE=sysmon $(PYTEST) --cov=normstudy --cov=analysis --cov=server --cov=migrations \
		--cov-report=term:skip-covered --cov-report=html $(ARGS)

lint: lint-js lint-types lint-python

lint-python: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

lint-types: .venv/dev-installed
	$(BIN)/mypy

lint-js: node_modules/installed
	npm run --silent lint

# After the environment, whose creation may also need apt's lock.
test-programs: | $(BIN)/pip
	@scripts/install-test-programs

bench-server: .venv/dev-installed test-programs
	@$(BIN)/python -m benchmarks.server

check-probes: .venv/dev-installed
	@$(BIN)/python -m benchmarks.lake_murphy

check-installs:
	@PYTHON=$(PYTHON) scripts/check-installs

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 15) else "normstudy needs Python 3.15 or later. Name one: make PYTHON=python3.15")'
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/apt-install python3-venv
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

# Most modules of these packages are never imported, so Python compiles them on first use instead.
.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/core-installed

node_modules/installed: package.json package-lock.json
	@command -v npm >/dev/null || { echo "ESLint needs Node.js 26 or later, and npm is not on PATH. Install it from https://nodejs.org, then run make again." >&2; exit 1; }
	npm ci --no-audit --no-fund
	touch $@

# Pin the installed versions, after changing a dependency.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
