# make report | companion | studies   [PRESET=quick] [PARAMS=my.yaml] [OUTPUT=folder] [ONLY=3,4]
# make test | docs | bench | lab | setup | constraints

# The Pythons for which every dependency has a wheel. Unless the user names one, the first that suits is taken.
SUITS := -c 'import platform, sys; intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64"); \
	sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13 if intel_mac else 14))'
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name $(SUITS) 2>/dev/null && echo $$name && exit; done; echo python3)
export PRESET PARAMS OUTPUT ONLY

# An active conda environment is used only if the project is installed in it.
ifneq ($(and $(CONDA_PREFIX),$(shell test -x "$$CONDA_PREFIX/bin/heaters-report" && echo yes)),)
BIN := "$(CONDA_PREFIX)"/bin
else
BIN := .venv/bin
INSTALLED := .venv/installed
endif

# Only a build with the defaults touches the committed files. The shell, not make, expands the user's words.
ifeq ($(PRESET)$(PARAMS)$(OUTPUT),)
OPTIONS := --in-place
else
OPTIONS := $${PRESET:+"--preset=$$PRESET"} $${PARAMS:+"--params=$$PARAMS"} "--output=$${OUTPUT:-build}"
endif

.PHONY: report companion studies test lint test-library test-notebooks docs bench lab setup constraints

report companion studies: setup
	$(BIN)/heaters-report --volume $@ $(OPTIONS) $${ONLY:+"--only=$$ONLY"}

test: lint test-library test-notebooks

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

test-library: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-notebooks: setup
	PYTHONHASHSEED=0 OPENBLAS_NUM_THREADS=1 MATPLOTLIBRC=/dev/null \
		$(BIN)/pytest --numprocesses 2 --dist loadfile --nbval --nbval-current-env \
		notebooks/*.ipynb notebooks/companion/*.ipynb notebooks/studies/*.ipynb

docs: setup
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs
	@echo "Open build/docs/index.html"

bench: setup
	set -e; for script in benchmarks/[!_]*.py; do echo "== $$script"; OPENBLAS_NUM_THREADS=1 $(BIN)/python $$script; done

lab: setup
	$(BIN)/jupyter-lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks

setup: $(INSTALLED)

USABLE := $(shell .venv/bin/python $(SUITS) 2>/dev/null && echo yes)
ifeq ($(USABLE),)
.PHONY: .venv/installed
else ifeq ($(origin PYTHON)$(wildcard .venv/installed),command line)
# Until an install has finished, a Python that the user names replaces the one that was tried.
USABLE := $(shell test "$$(.venv/bin/python -V)" = "$$($(PYTHON) -V)" && echo yes)
endif

# An unusable .venv is replaced only once there is a Python to do it with. A new one is kept only if complete.
.venv/installed: pyproject.toml constraints.txt
	@set -e; \
	has_pip() { .venv/bin/python -m pip -V || .venv/bin/python -m ensurepip; }; \
	if test -z "$(USABLE)" || ! has_pip >/dev/null 2>&1; then \
		$(PYTHON) $(SUITS) 2>/dev/null || { \
			echo "This project needs Python 3.11 to 3.14 (to 3.13 on an Intel Mac), but found: $$($(PYTHON) -V 2>&1)" >&2; \
			echo "Get Python 3.13 from python.org, or name one that you have: make PYTHON=/path/to/python3.13" >&2; \
			exit 1; }; \
		rm -rf .venv; \
		trap 'test -e $@ || rm -rf .venv' EXIT; \
		$(PYTHON) -m venv .venv; \
	fi; \
	echo "Installing into .venv"; \
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: \
		-c constraints.txt -e ".[dev]"; \
	touch $@

constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --fork-strategy fewest \
		--only-binary :all: --no-annotate --custom-compile-command "make constraints" --quiet --output-file constraints.txt
