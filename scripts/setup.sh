#!/usr/bin/env bash
# Builds .venv, with R packages in .venv/r-library. "dev" adds what tests, linters and vignettes need.
# "plain" builds the second environment that is tested: the oldest Python, pandas 2, and nothing of R's.
# Steps that are already done are skipped. The R steps may fail, except in CI: the built-in engine needs no R.
set -euo pipefail
cd "$(dirname "$0")/.."
export PIP_ROOT_USER_ACTION=ignore
venv=${VENV:-$PWD/.venv}
python=$venv/bin/python
system_python=python3 conda_python=3.12 pins=()
if [[ ${1:-} == plain ]]; then
    system_python=python3.11 conda_python=3.11 pins=('pandas>=2.3,<2.4')
fi

debian=(
    r-base-dev r-bioc-graph r-bioc-rbgl r-cran-abind r-cran-igraph r-cran-ggm r-cran-corpcor r-cran-robustbase
    r-cran-vcd r-cran-rcpp r-cran-bdsmatrix r-cran-sfsmisc r-cran-fastica r-cran-clue r-cran-rcpparmadillo r-cran-bh
    r-cran-rcpptoml r-cran-here r-cran-png r-cran-rappdirs r-cran-jsonlite r-cran-rlang r-cran-withr
    r-cran-generics
)
cran=(pcalg reticulate igraph generics)
if [[ ${1:-} == dev ]]; then
    tools=(bit64 dplyr glmnet gss knitr lintr rmarkdown roxygen2 testthat)
    bioconductor=(all bladderbatch deseq2 edger singlecellexperiment summarizedexperiment)
    debian+=("${tools[@]/#/r-cran-}" "${bioconductor[@]/#/r-bioc-}" chromium chromium-driver pandoc)
    debian+=(r-cran-distr r-cran-rcppparallel)
    cran+=("${tools[@]}" fastglmpca)
fi

go_on_without() {
    echo "Set-up: $1" >&2
    [[ ${CI:-} != true ]] || exit 1
    echo "Set-up: going on without it. The built-in engine runs, and tests that need it are skipped." >&2
}

install_debian_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() package
    for package in "${debian[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        echo "Set-up: these come ready built with: sudo apt-get install ${missing[*]}" >&2
    else
        apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
    fi
}

# Prefers pip. Where pip has no index, conda-forge has the same packages.
create_environment() {
    "$system_python" -m venv "$venv" && "$python" -m pip install --quiet --retries 1 hatchling && return
    rm -rf "$venv"
    if ! command -v micromamba >/dev/null; then
        echo "Set-up: this needs either Python 3.11 or later with a working pip, or micromamba." >&2
        exit 1
    fi
    echo "Set-up: pip failed, so micromamba builds $venv from conda-forge."
    micromamba create --yes --quiet --prefix "$venv" --channel conda-forge "python=$conda_python" pip
}

install_python_packages() {
    [[ -e $venv ]] || create_environment
    [[ "$venv/pyproject.stamp" -nt pyproject.toml ]] && return
    local offline=("$python" -m pip install --quiet --no-index --no-build-isolation --editable '.[dev]')
    if [[ ! -d "$venv/conda-meta" ]]; then
        "$python" -m pip install --editable '.[dev]' ${pins[@]+"${pins[@]}"}
    elif ! "${offline[@]}" 2>/dev/null; then
        "$python" scripts/conda_requirements.py >"$venv/requirements.txt"
        conda_install --file "$venv/requirements.txt" ${pins[@]+"${pins[@]}"}
        "${offline[@]}"
    fi
    touch "$venv/pyproject.stamp"
}

conda_install() {
    micromamba install --yes --quiet --prefix "$venv" --channel conda-forge "$@"
}

install_rpy2() {
    "$python" -c 'import rpy2' 2>/dev/null && return
    local r_version
    r_version=$(Rscript -e 'cat(unlist(getRversion())[1:2], sep = "")')
    if [[ -d "$venv/conda-meta" ]]; then
        # The build for this R, without conda's own R, which has no pcalg.
        conda_install cffi pytz tzlocal && conda_install --no-deps "rpy2=*=py312r$r_version*"
    elif ((r_version < 45)); then
        "$python" -m pip install 'rpy2<3.6'
    else
        "$python" -m pip install rpy2
    fi
}

if [[ ${1:-} == plain ]]; then
    install_python_packages
    exit
fi
install_debian_packages || go_on_without "apt-get could not install R's packages."
install_python_packages
if command -v Rscript >/dev/null; then
    install_rpy2 || go_on_without "rpy2 could not be installed."
    mkdir -p "$venv/r-library"
    R_LIBS=$venv/r-library Rscript scripts/install_r_packages.R "${cran[@]}" ||
        go_on_without "pcalg or another R package could not be installed."
else
    go_on_without "R was not found."
fi
