PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint lowest

demo: .venv/.deep
	$(BIN)/nmrdp compare NMRDP-Sequence-v0 --agents kl-ucbvi,kl-ts,probe-ts,dqn-revealed,ppo-revealed,recurrent-ppo \
		--episodes 2000 --seeds 3 --out results/demo

# Idle BLAS and OpenMP threads would otherwise spin on the other test worker's core.
test quick: export OPENBLAS_THREAD_TIMEOUT := 4
test quick: export OMP_WAIT_POLICY := passive
test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q -n 2 -m kernels

quick: lint
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not slow"

lowest:
	PYTHON=$(PYTHON) benchmarks/lowest.sh

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.deep: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[deep]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[cluster,deep,dev]"
	touch $@ .venv/.deep
