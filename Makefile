# Everything is installed into .venv, with the Python version in .python-version. PYTHON=PATH selects an interpreter.
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --only-binary :all: --constraint constraints.txt

.PHONY: demo crawl test lint docs install FORCE
# Keep the stamp files, so that each set of extras is installed once.
.PRECIOUS: $(VENV)/.installed-%

demo: install
	$(BIN)/byline demo

crawl: install
	@test -n "$(SEEDS)" || { echo "SEEDS is required: make crawl SEEDS=seeds.txt" >&2; exit 2; }
	$(BIN)/scrapy crawl news -a seeds="$(SEEDS)" $(if $(LIMIT),-a limit=$(LIMIT)) $(ARGS)
	$(BIN)/byline authors

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 $(ARGS)

# mypy reads the training code too, so this installs PyTorch.
lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: install
	$(BIN)/python -m docs.reference.generate

install: $(VENV)/.installed-run

extras-run :=
extras-test := [test,postgres,browser,cluster,notify,parquet]
extras-lint := [lint,train,postgres,browser,cluster,notify,parquet]

$(VENV)/.installed-%: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(PIP) --editable ".$(extras-$*)"
	@touch $@

$(VENV)/pyvenv.cfg: FORCE
	@PYTHON="$(PYTHON)" sh scripts/create_venv.sh "$(VENV)"
