#!/usr/bin/env bash
# Runs every vignette. Their pictures and pages go to results/vignettes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
rm -rf "$root/results/vignettes"
mkdir -p "$root/results/vignettes"
cd "$root/results/vignettes"

for vignette in "$root"/vignettes/*.py; do
    echo "== ${vignette##*/}"
    python "$vignette"
done
for vignette in "$root"/vignettes/*.Rmd; do
    echo "== ${vignette##*/}"
    cp "$vignette" .
    "$root/scripts/with_r.sh" Rscript -e 'rmarkdown::render(commandArgs(TRUE), quiet = TRUE)' "${vignette##*/}"
done
