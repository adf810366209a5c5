PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test lint notebooks results bench lab

# Both run two chapters at a time, whose threads would otherwise compete.
book test: export OMP_NUM_THREADS ?= 1

book: $(READY)  # executes every chapter
	$(BIN)/jupyter-book build . -W --keep-going --all

test: $(READY)
	$(BIN)/pytest --nbval -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(READY)  # refreshes the stored outputs
	$(BIN)/python scripts/refresh_notebooks.py $(CHAPTERS)

results: $(READY)  # needs every dataset: milpaper fetch
	$(BIN)/milpaper reproduce $(EXPERIMENTS) --out data/results --require-all

bench: $(READY)  # needs every dataset, and an idle machine
	$(BIN)/python -m benchmarks

lab: $(READY)
	$(BIN)/jupyter lab book

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -c "import matplotlib.pyplot"  # builds the font cache, whose notice would fail a chapter
	touch $@
