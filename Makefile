PYTHON ?= python3
DIR ?= docs
INDEX ?= .findling
BIN := .venv/bin
KERNELS := $(shell grep -rlE '^(import|from) cython' src --include='*.py') $(shell find src -name '*.pxd')

.PHONY: run test test-checked lint benchmark requirements

# Index DIR, show a search, and open the search page.
run: build/kernels
	$(BIN)/findling --index $(INDEX) add $(DIR)
	-$(BIN)/findling --index $(INDEX) search -n 3 search by meaning
	$(BIN)/findling --index $(INDEX) serve

test: build/kernels
	$(BIN)/pytest -n 2 --dist loadfile

# The kernels' tests on a copy built with bounds checks and AddressSanitizer (GCC on Linux).
test-checked: .venv/ready
	mkdir -p build/checked
	tar -c --exclude='*.so' src setup.py pyproject.toml README.md LICENSE | tar -x -C build/checked
	cd build/checked && FINDLING_CHECKED=1 ../../$(BIN)/python setup.py -q build_ext --inplace
	PYTHONPATH=build/checked/src PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	$(BIN)/pytest -n 2 tests/engine tests/extract/test_html*.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: build/kernels
	$(BIN)/pip install -q -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(SUITES)

# Pin the development requirements again. Needs uv.
requirements:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.txt

# Installing the package compiles the kernels in place; after that, only those that changed are.
build/kernels: .venv/ready $(KERNELS) setup.py
	if [ -x $(BIN)/findling ]; then $(BIN)/python setup.py -q build_ext --inplace; \
	else $(BIN)/pip install -q --no-deps --no-build-isolation -e .; fi
	mkdir -p build && touch $@

.venv/ready: requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt
	rm -f $(BIN)/findling
	touch $@
