#!/usr/bin/env bash
# Builds the R package and runs R CMD check on it. A note is a failure too.
set -euo pipefail
package=$(cd "$(dirname "$0")/../r_bridge" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# `make vignettes` runs the vignette, and `make test` the tests.
export PCALGJOINT_VIGNETTE=text
R CMD build "$package"
R CMD check --no-manual --no-tests --no-vignettes pcalgjoint_*.tar.gz
grep -qx 'Status: OK' pcalgjoint.Rcheck/00check.log
