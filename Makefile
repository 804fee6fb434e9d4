# Every target does the set-up that it needs. docs/install.md describes the environment.
export VENV := $(CURDIR)/.venv
export PATH := $(VENV)/bin:$(PATH)
export R_LIBS := $(VENV)/r-library
export MPLBACKEND := Agg

.PHONY: demo test test-plain lint vignettes check-r check-install setup setup-dev

demo: setup
	"$(VENV)"/bin/python scripts/demo.py

test: setup-dev
	"$(VENV)"/bin/pytest
	scripts/with_r.sh Rscript -e 'testthat::test_local("r_bridge", load_package = "installed")'

test-plain:
	scripts/test_plain.sh

lint: setup-dev
	"$(VENV)"/bin/ruff check .
	"$(VENV)"/bin/ruff format --check .
	"$(VENV)"/bin/mypy
	scripts/with_r.sh Rscript scripts/lint.R

check-r: setup-dev
	scripts/with_r.sh scripts/check_r_package.sh

check-install: setup-dev
	scripts/check_install.sh

vignettes: setup-dev
	scripts/run_vignettes.sh

setup:
	@scripts/setup.sh

setup-dev:
	@scripts/setup.sh dev
