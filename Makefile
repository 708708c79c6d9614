PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test docs benchmark coverage-study clean

demo: .venv/installed
	mkdir -p build
	$(BIN)/bootwise interval src/bootwise/data/examples/cd4.csv --stat corr \
		--level 0.9 --method bca --seed 1 --plot build/cd4.png

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal
	$(MAKE) docs

docs: .venv/installed
	$(BIN)/sphinx-build -q -W --keep-going docs build/site

benchmark: .venv/installed
	$(BIN)/pip install -q --group peers
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/sweep.py
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/curves_speed.py
	$(BIN)/python benchmarks/experiments.py speed
	$(BIN)/python benchmarks/metrics_speed.py
	$(BIN)/python benchmarks/models_refits.py
	$(BIN)/python benchmarks/files.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/dependent_speed.py

coverage-study: .venv/installed
	$(BIN)/python benchmarks/coverage_study.py
	$(BIN)/python benchmarks/curves_coverage.py
	$(BIN)/python benchmarks/experiments.py size
	$(BIN)/python benchmarks/metrics_coverage.py
	$(BIN)/python benchmarks/models_coverage.py
	$(BIN)/python benchmarks/dependent_coverage.py

clean:
	rm -rf .venv build

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/pip install -q --no-compile -e ".[all]" --group dev --group docs
	touch $@
