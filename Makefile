PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint kernels

# The tests start dozens of processes, which should find what they import already compiled.
unexport PYTHONDONTWRITEBYTECODE

demo: .venv/.deep
	$(BIN)/nmrdp compare NMRDP-Sequence-v0 --agents kl-ucbvi,kl-ts,probe-ts,dqn-revealed,ppo-revealed,recurrent-ppo \
		--episodes 2000 --seeds 3 --out results/demo

# Idle BLAS and OpenMP threads would otherwise spin on the other test worker's core.
test quick: export OPENBLAS_THREAD_TIMEOUT := 4
test quick: export OMP_WAIT_POLICY := passive
test: .venv/.dev
	$(MAKE) -j 2 lint kernels
	$(BIN)/pytest -q -n 2 --dist worksteal
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q -n 2 -m kernels

quick: lint
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not slow"

# Compiles the slowest kernels once, beside the lint. Both test workers would otherwise do so.
kernels: .venv/.dev
	$(BIN)/python -c 'from nmrdp_baselines import run; run("machine-psrl", "NMRDP-Orders-v0", 200, 0, "trajectory")'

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
	$(BIN)/pip install -q --no-compile -c constraints.txt -e ".[cluster,deep,dev]"
	touch $@ .venv/.deep
