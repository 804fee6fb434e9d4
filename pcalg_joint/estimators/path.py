"""A path of penalties, judged by held-out likelihood."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.limits import MIN_GROUP_ROWS, within_memory
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.base import SearchEstimator
from pcalg_joint.pipeline.likelihood import prepared_log_likelihood
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.run import estimate
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.progress import Progress
from pcalg_joint.scores.small_groups import sit_out
from pcalg_joint.settings import check_whole, seed_from

_MULTIPLES = 2 ** np.arange(-1, 2.5, 0.5)


@within_memory()
def penalty_path(
    estimator: SearchEstimator,
    X: Any,
    y: Any = None,
    *,
    subject: Any = None,
    library_size: Any = None,
    covariates: Any = None,
    penalties: ArrayLike | None = None,
    n_folds: int = 5,
    random_state: Any = 0,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Cross-validate a JointGES or GIES at each of several penalties.

    Folds are drawn within groups, keep a subject whole, and do not depend on the order of the rows. The
    penalty that predicts best tends to keep more edges than the one that finds the graph best. No rows are
    held out of a group that is too small to take part in the search.

    Parameters
    ----------
    estimator : JointGES or GIES
        Its other settings are kept. It is not changed.
    X, y, subject, library_size, covariates
        As for its ``fit``. The data are prepared once, and the likelihood is that of the prepared rows.
    penalties : array-like, optional
        By default seven, from half to four times the estimator's own margin over what a false edge gains.
    n_folds : int, default 5
    random_state : int, default 0
    progress : bool, optional

    Returns
    -------
    DataFrame
        A row for each ``penalty``, rising: ``n_edges`` in the union on all rows, the held-out
        ``log_likelihood`` of a row, the ``standard_error`` of its shortfall from the best, and whether it is
        ``chosen``, as the largest penalty within one standard error of the best.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from pcalg_joint import JointGES
    >>> path = penalty_path(JointGES(), *load_wine(return_X_y=True), penalties=[10, 1000])
    >>> path.chosen.tolist()
    [True, False]
    """
    if not isinstance(estimator, SearchEstimator):
        raise InputError(f"A penalty path needs a JointGES or a GIES, not {type(estimator).__name__}.")
    check_whole("n_folds", n_folds, 2)
    prepared = estimator.prepared(X, y, subject=subject, library_size=library_size, covariates=covariates)
    groups, readings, is_joint = prepared.groups, prepared.readings, not prepared.plan.shares_one_network
    left_out = is_joint & sit_out(prepared.plan.max_parents, groups.worth, len(groups.names))
    if penalties is None:
        own = cast(float, estimate(prepared.on(groups), by_group=False).penalty)
        # What a false edge gains on average. Near it, noise would fill the graph.
        chance = (groups.worth / (groups.worth - 2.5))[~left_out].sum() / 2 if is_joint else 0.5
        floor = chance if own > chance else 0
        penalties = floor + (own - floor) * _MULTIPLES
    penalties = np.unique(penalties)
    if penalties.dtype.kind not in "iuf" or not len(penalties):
        raise InputError(f"penalties must be one or more numbers, not {penalties.tolist()}.")
    folds = _folds(readings, int(n_folds), seed_from(random_state))
    # The noisy variances of a group that is not searched would outweigh all that the penalty changes.
    folds[np.repeat(left_out, readings.sizes)] = -1
    numbers, n_rows = np.unique(folds[folds >= 0], return_counts=True)
    if len(n_rows) < 2:
        raise InputError("The groups are too small to hold rows out of.")

    scores, n_edges = np.empty((len(n_rows), len(penalties))), []
    with Progress("Cross-validating", scores.size + len(penalties), progress) as bar:
        for penalty in penalties.tolist():
            n_edges.append(estimate(_at(prepared, penalty)).graph.n_edges)
            bar.advance()
        for fold, row in zip(numbers, scores, strict=True):
            training, held_out = _split(prepared, folds == fold)
            for column, penalty in enumerate(penalties.tolist()):
                fit = estimate(_at(training, penalty))
                row[column] = prepared_log_likelihood(fit, held_out)
                bar.advance()
    mean = np.average(scores, axis=0, weights=n_rows)
    error = (scores - scores[:, [mean.argmax()]]).std(axis=0, ddof=1) / np.sqrt(len(scores))
    chosen = penalties == penalties[mean + error >= mean.max()].max()
    columns = {"n_edges": n_edges, "log_likelihood": mean, "standard_error": error, "chosen": chosen}
    return pd.DataFrame({"penalty": penalties, **columns})


def _at(prepared: Prepared, penalty: float) -> Prepared:
    return replace(prepared.on(prepared.groups, penalty=penalty), readings=prepared.readings)


def _folds(groups: Groups, n_folds: int, seed: int) -> np.ndarray:
    """Each sample's fold, or -1 in a group too small to spare a fold's rows."""
    folds, group = Subsamples(groups, 1.0, seed).folds(n_folds), groups.group_of_rows
    largest = pd.crosstab(group, folds).to_numpy().max(axis=1)
    return np.where((groups.sizes - largest >= MIN_GROUP_ROWS)[group], folds, -1)


def _split(prepared: Prepared, is_held_out: np.ndarray) -> tuple[Prepared, list[Floats]]:
    readings, shared = prepared.readings, prepared.plan.shares_one_network
    masks = np.split(is_held_out, readings.offsets[1:-1])
    training = readings.take([np.flatnonzero(~mask) for mask in masks])
    held_out = [readings.values(group)[mask] for group, mask in enumerate(masks)]
    if readings.noise is not None:
        # The noise comes out of each side apart. Taken out of all rows at once, its error would be in both.
        counted = [group for group, mask in enumerate(masks) if mask.sum() >= MIN_GROUP_ROWS]
        levels = remove_noise(
            readings.take_groups(counted).take([np.flatnonzero(masks[k]) for k in counted]), shared
        )
        held_out = [
            levels.values(counted.index(k)) if k in counted else rows[:0] for k, rows in enumerate(held_out)
        ]
    return replace(prepared.on(remove_noise(training, shared)), readings=training), held_out
