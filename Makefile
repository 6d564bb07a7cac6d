PYTHON ?= python3
BIN := .venv/bin
# Setuptools warns, in a box, of every editable install whose packages lie in several folders.
export PYTHONWARNINGS ?= ignore:Editable installation
INSTALL := -m pip install --quiet --constraint
SPEC := pyproject.toml constraints.txt
SLOW := $(BIN)/pytest -m slow -n 2 --dist worksteal
OTHERS := .venv-integrations/bin/python -m pytest -n 2 --dist worksteal

.PHONY: train web test lint test-slow test-browser test-hf test-integrations test-wheel bench leaderboard

train: .venv/.train
	$(BIN)/python training/train.py $(ARGS)

web: .venv/.web
	$(BIN)/smackdown web $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# In two parts, so that the solver's largest tests never run beside the sweeps' processes.
test-slow: .venv/.dev
	$(SLOW) --ignore tests/project --ignore tests/training
	$(SLOW) tests/training tests/project

test-browser: .venv/.dev
	$(BIN)/pytest -m browser

test-hf: .venv/.dev
	$(BIN)/pytest -m hf -n 2 --dist worksteal

test-wheel: .venv/.dev
	$(BIN)/pytest -m wheel -n 2

test-integrations: .venv-integrations/.installed
	$(OTHERS) -m integration tests/project/test_examples.py tests/env/envs
	PYTHONPATH=.venv-integrations/oldest $(OTHERS) -m integration tests/env/jax
	PYTHONPATH=.venv-integrations/oldest $(OTHERS) tests/env/envs tests/env/render

bench: .venv/.peers
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/pgx_race.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/lists.py

leaderboard: .venv/.train
	$(BIN)/smackdown sweep configs/leaderboard.yaml

# Dependency groups need pip 25.1.
.PRECIOUS: %/.created
%/.created:
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/.train .venv/.web: .venv/.%: .venv/.created $(SPEC)
	$(BIN)/python $(INSTALL) constraints.txt --editable ".[$*]"
	touch $@

.venv/.dev: .venv/.created $(SPEC)
	$(BIN)/python $(INSTALL) constraints.txt --group dev \
		--editable ".[train,chat,dask,hf,jax,openspiel,web]"
	touch $@

.venv/.peers: .venv/.created $(SPEC)
	$(BIN)/python $(INSTALL) constraints.txt --editable ".[jax]" --group peers
	touch $@

# Tianshou needs an older filelock. So it gets an environment that lies over ours, and shares torch.
# gymnax needs an older Gymnasium, so it lies beside the oldest that we admit.
.venv-integrations/.installed: .venv-integrations/.created .venv/.dev
	echo "import site; site.addsitedir('$$(echo $(CURDIR)/.venv/lib/*/site-packages)')" \
		> $$(echo $(@D)/lib/*/site-packages)/ours.pth
	grep -v '^filelock' constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/python $(INSTALL) $(@D)/constraints.txt --group integrations
	$(@D)/bin/python -m pip install --quiet --no-deps --upgrade --target $(@D)/oldest \
		gymnasium==1.1.1 pettingzoo==1.25.0 gymnax==1.1.0
	touch $@
