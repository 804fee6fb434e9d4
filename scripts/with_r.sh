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
# conda's packages would bind to the libraries that R loads first: a C++ library too old for scipy, and a slow BLAS.
for library in "$venv"/lib/{libstdc++.so.6,libopenblas.so.0}; do
    [[ ! -e $library ]] || export LD_PRELOAD="$library ${LD_PRELOAD:-}"
done
exec "$@"
