PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup
COMPOSE = $(shell docker compose version >/dev/null 2>&1 && echo docker compose || echo docker-compose)

.PHONY: demo test test-slow test-all test-compose test-images lint wheel-check starter schemas install dev

demo: install  ## start the local stack, stream a few sentences through it, and stop
	$(BIN)/python examples/demo.py

test: dev  ## the quick tests
	$(PYTEST) -m "not slow"

test-slow: dev  ## the others
	$(PYTEST) -m slow

test-all: dev
	$(PYTEST)

test-compose: dev test-images  ## the guide's page on Docker, on whatever engine `docker` talks to
	$(BIN)/python -m pytest --exitfirst tests/engine/test_guide.py tests/engine/test_chart.py

test-images:
	$(COMPOSE) --project-name likewise-test build
	$(COMPOSE) --project-name likewise-test build likewise

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: dev  ## build the wheel and use it from a clean environment, without torch
	bash .ci/wheel-check $(BIN)/python

starter: dev  ## retrain the two models that ship in the package
	$(BIN)/likewise train starter/questions.tsv --config starter/sparse.toml --force \
		--out shared/likewise/starters/questions
	$(BIN)/likewise train starter/questions.tsv --config starter/dense.toml --force \
		--out shared/likewise/starters/questions-dense

schemas: install  ## write docs/schemas from the messages
	$(BIN)/python -m likewise.core.schemas docs/schemas

install: $(VENV)/.installed
dev: $(VENV)/.installed-dev

$(BIN)/python:
	@$(PYTHON) .ci/check_platform.py
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[train,dev]'
	touch $@ $(VENV)/.installed
