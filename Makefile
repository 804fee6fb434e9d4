# Every target does the set-up that it needs. docs/install.md describes the environment.
VENV := $(CURDIR)/.venv
export PATH := $(VENV)/bin:$(PATH)
export R_LIBS := $(VENV)/r-library
export MPLBACKEND := Agg

.PHONY: demo test lint vignettes check-r check-install setup setup-dev

demo: setup
	.venv/bin/python scripts/demo.py

test: setup-dev
	.venv/bin/pytest
	scripts/with_r.sh Rscript -e 'testthat::test_local("r_bridge", load_package = "installed")'

lint: setup-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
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
