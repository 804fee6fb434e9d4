"""Estimators from the command line's options.

The files are read first, so that a fault in one does not wait for numba and scikit-learn to load.
"""

from pathlib import Path
from typing import Any

import pcalg_joint
from pcalg_joint.cli.job import Job
from pcalg_joint.cli.options import (
    Center,
    FitOptions,
    LassoOptions,
    PosteriorOptions,
    SearchOptions,
    names_or_file,
    number_or_word,
)

_PARAMETERS = {"chains": "n_chains", "sweeps": "n_sweeps"}


def joint_model(
    job: Job, search: SearchOptions, lasso: LassoOptions, fit: FitOptions, one_scale: bool = False
) -> tuple[Any, Any]:
    """An unfitted JointGES, and its groups."""
    settings = _search(search) | _fit(job, fit)
    groups = job.groups(job.read(one_scale=one_scale))
    model = pcalg_joint.JointGES(lasso=number_or_word(lasso.lasso), member=str(lasso.member), **settings)
    return model, groups


def interventional_model(
    job: Job, file: Path | None, center: Center, search: SearchOptions, fit: FitOptions
) -> tuple[Any, Any]:
    """An unfitted GIES, and its conditions."""
    if file is None:
        raise pcalg_joint.InputError(
            "Give the conditions' targets with `targets`. Without any, use the command joint."
        )
    settings = _search(search) | _fit(job, fit)
    # A target must stay among the variables however little it varies.
    targeted = pcalg_joint.read_targets(file).values() if job.data.top else ()
    dataset = job.read(keep=[name for names in targeted for name in names], one_scale=True)
    conditions = set() if dataset.y is None else set(dataset.y.unique())
    targets = pcalg_joint.read_targets(file, set(dataset.X.columns), conditions)
    groups = job.groups(dataset, targets)
    return pcalg_joint.GIES(targets=targets, center=str(center), **settings), groups


def posterior_model(
    job: Job, order: str | None, posterior: PosteriorOptions, fit: FitOptions, jobs: int | None
) -> tuple[Any, Any]:
    """An unfitted JESC, and its groups."""
    dataset = job.read()
    names = None if order is None else names_or_file(order)
    if isinstance(names, Path):
        names = pcalg_joint.read_names(names, known=set(dataset.X.columns))
    groups = job.groups(dataset)
    given = {
        _PARAMETERS.get(name, name): number_or_word(str(value)) if isinstance(value, str) else value
        for name, value in vars(posterior).items()
        if value is not None
    }
    return pcalg_joint.JESC(order=names, n_jobs=jobs, **given, **_fit(job, fit)), groups


def _search(search: SearchOptions) -> dict[str, Any]:
    return {
        "penalty": number_or_word(search.penalty),
        "refine": search.refine,
        "restarts": search.restarts,
        "knowledge": None if search.knowledge is None else pcalg_joint.read_knowledge(search.knowledge),
        "engine": str(search.engine),
    }


def _fit(job: Job, fit: FitOptions) -> dict[str, Any]:
    return {
        "max_parents": fit.max_parents,
        "missing": str(job.data.missing),
        "time_limit": fit.time_limit,
        "random_state": fit.seed,
    }
