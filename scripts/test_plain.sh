#!/usr/bin/env bash
# Runs `make test` and mypy as most users would: on Python 3.11 and pandas 2.3, with no rpy2 and no R on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
export VENV=${PLAIN_VENV:-$PWD/.venv-plain}
scripts/setup.sh plain
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# R shares its folder with other programs, so links to those take that folder's place.
path=
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
    if [[ -e $folder/R ]]; then
        links=$(mktemp -d "$scratch/bin.XXXXXX")
        ln -s "$folder"/* "$links"
        rm -f "$links/R" "$links/Rscript"
        folder=$links
    fi
    path=${path:+$path:}$folder
done

status=0
env -u CI -u R_HOME -u MAKEFLAGS PATH="$path" PYTEST_ADDOPTS="-rfEs ${PYTEST_ADDOPTS:-}" make test VENV="$VENV" |
    tee "$scratch/log" || status=1
"$VENV/bin/mypy" || status=1
if [[ ${CI:-} == true ]] && grep ^SKIPPED "$scratch/log" | grep -vE '\bR\b|Rscript|rpy2|PCALG_JOINT_DATA|\+SKIP'; then
    echo "Those tests were skipped for want of something other than R." >&2
    status=1
fi
exit $status
