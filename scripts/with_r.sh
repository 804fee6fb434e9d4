#!/usr/bin/env bash
# Runs a command in which R hosts the Python of .venv. Without R, says so and skips it, except in CI.
set -euo pipefail
venv=${VENV:-$(cd "$(dirname "$0")/.." && pwd)/.venv}
export R_LIBS=${R_LIBS:-$venv/r-library} RETICULATE_PYTHON=$venv/bin/python

if ! Rscript -e 'invisible(find.package(c("pcalg", "pcalgjoint")))' 2>/dev/null; then
    echo "R, pcalg or pcalgjoint is missing, so this did not run: $*" >&2
    [[ ${CI:-} != true ]]
    exit
fi
# conda's scipy needs conda's C++ library, and R would load the system's older one first.
[[ ! -e $venv/lib/libstdc++.so.6 ]] || export LD_PRELOAD=$venv/lib/libstdc++.so.6
exec "$@"
