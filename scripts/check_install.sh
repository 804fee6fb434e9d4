#!/usr/bin/env bash
# Runs the main job outside the checkout: from the wheel, the sdist and a git URL, each with R and without, and
# from the built R package. The dependencies are those of the Python on the PATH, so no index is needed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=$(command -v python)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_ROOT_USER_ACTION=ignore

"$python" -m build --no-isolation --outdir dist "$root" >build.log
"$python" -c 'from sklearn.datasets import load_wine; load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)'

for source in dist/*.whl dist/*.tar.gz "git+file://$root"; do
    echo "== $source"
    rm -rf site with-r without-r
    "$python" -m pip install --quiet --no-index --no-build-isolation --no-deps --target site "$source"
    job=("PYTHONPATH=$scratch/site" site/bin/pcalg-joint joint wine.csv --group target)
    PYTHONPATH=site "$python" -c 'import pcalg_joint; assert "/site/" in pcalg_joint.__file__'
    env -u R_HOME PATH= "${job[@]}" --out without-r >without-r.log
    grep --max-count=1 '"engine": "builtin"' without-r/run.json
    "$root/scripts/with_r.sh" env "${job[@]}" --engine pcalg --out with-r >with-r.log
    [[ ! -d with-r ]] || cmp with-r/edges.csv without-r/edges.csv
done

echo "== the R package"
mkdir library
"$root/scripts/with_r.sh" bash -ec 'R CMD build --no-build-vignettes "$0/r_bridge" && R CMD INSTALL -l library pcalgjoint_*.tar.gz' "$root"
"$root/scripts/with_r.sh" Rscript "$root/scripts/check_installed_package.R"
