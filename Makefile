PYTHON ?= python3
# On Linux, PyPI's torch brings several GB of CUDA. `make demo TORCH=cpu` takes PyTorch's CPU wheels instead.
TORCH ?=
TORCH_INDEX = $(if $(TORCH),--index-url https://download.pytorch.org/whl/$(TORCH))
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/wordferry demo

test: .venv/.developing
	$(BIN)/python -m pytest

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.torch:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet torch==2.13.0 $(TORCH_INDEX)
	touch $@

.venv/.installed: .venv/.torch pyproject.toml
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.developing: .venv/.torch pyproject.toml
	$(BIN)/python -m pip install --quiet --editable ".[export,png,screenplay,server,speech,tensorboard,text,voices,dev]"
	touch $@ .venv/.installed
