"""Estimators and their data, from the command line's options.

The files are read first, so that a fault in one does not wait for numba and scikit-learn to load.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pcalg_joint
from pcalg_joint.cli.job import Job
from pcalg_joint.cli.options import (
    DataOptions,
    FitOptions,
    LassoOptions,
    PosteriorOptions,
    ScreenOptions,
    SearchOptions,
    given,
    names_or_file,
    number_or_word,
    split_names,
)

if TYPE_CHECKING:
    from pcalg_joint.data.dataset import Dataset

_PARAMETERS = {"chains": "n_chains", "sweeps": "n_sweeps", "seed": "random_state"}
_TARGET_WORDS = ("labels", "unknown")


def joint_model(
    job: Job,
    data: DataOptions,
    search: SearchOptions,
    lasso: LassoOptions,
    fit: FitOptions,
    one_scale: bool = False,
) -> tuple[Any, "Dataset"]:
    """An unfitted JointGES, and its data."""
    dataset = job.read(data, fit.counts, one_scale=one_scale)
    return pcalg_joint.JointGES(**_search(search, dataset), **_settings(lasso), **_settings(fit)), dataset


def interventional_model(
    job: Job, data: DataOptions, screen: ScreenOptions, search: SearchOptions, fit: FitOptions
) -> tuple[Any, "Dataset"]:
    """An unfitted GIES, and its data."""
    if screen.targets is None:
        raise pcalg_joint.InputError(
            "Give `targets` a table of the conditions' targets, or the word labels or unknown. Without any "
            "perturbation, use the command joint."
        )
    file = None if screen.targets in _TARGET_WORDS else screen.targets
    # A target must stay among the variables however little it varies.
    targeted = pcalg_joint.read_targets(file).values() if file and data.top else ()
    dataset = job.read(data, fit.counts, [name for names in targeted for name in names], one_scale=True)
    conditions = set() if dataset.y is None else set(dataset.y.cat.categories)
    targets = pcalg_joint.read_targets(file, set(dataset.X.columns), conditions) if file else screen.targets
    own = given(control=split_names(screen.control) or None, center=screen.center)
    return pcalg_joint.GIES(targets, **own, **_search(search, dataset), **_settings(fit)), dataset


def posterior_model(
    job: Job, data: DataOptions, posterior: PosteriorOptions, fit: FitOptions
) -> tuple[Any, "Dataset"]:
    """An unfitted JESC, and its data."""
    dataset = job.read(data, fit.counts)
    own = _settings(posterior) | given(order=_names(posterior.order, dataset))
    return pcalg_joint.JESC(**own, **_settings(fit)), dataset


def _settings(options: Any) -> dict[str, Any]:
    """The options that were given, under Python's names."""
    return {
        _PARAMETERS.get(name, name): number_or_word(value) if isinstance(value, str) else value
        for name, value in given(**vars(options)).items()
    }


def _names(value: str | None, dataset: "Dataset") -> list[str] | None:
    names = None if value is None else names_or_file(value)
    return pcalg_joint.read_names(names, set(dataset.X.columns)) if isinstance(names, Path) else names


def _search(search: SearchOptions, dataset: "Dataset") -> dict[str, Any]:
    knowledge = search.knowledge and pcalg_joint.read_knowledge(search.knowledge, dataset.X.columns)
    if (regulators := _names(search.regulators, dataset)) is not None:
        knowledge = knowledge or pcalg_joint.Knowledge()
        knowledge = replace(knowledge, regulators=[*(knowledge.regulators or ()), *regulators])
    return _settings(replace(search, regulators=None)) | given(knowledge=knowledge)
