"""How well the network predicts perturbations that it was not fitted to."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.design import Mask
from pcalg_joint.screens.prediction import Predictor
from pcalg_joint.threads import in_threads

N_FOLDS = 5
# For the covariances of folds that are fitted at the same time.
_SPARE_BYTES = 2**28
_PREDICTIONS = ("network", "no change", "mean response")


def folds_of(cells: Cells, is_target: Mask, is_control: Mask, ranks: Indices) -> Indices | None:
    """Each condition's fold, or -1 if it is never held out. Those with the same targets go together.

    None if there are too few sets of targets, or no control to measure changes from.
    """
    is_perturbed = is_target.any(axis=1) & ~is_target.all(axis=1)
    sets = [tuple(sorted(ranks[own].tolist())) for own in is_target[is_perturbed]]
    numbers = {own: number for number, own in enumerate(sorted(set(sets)))}
    if len(numbers) < N_FOLDS or not is_control.any() or cells.scatter is None:
        return None
    folds = np.full(len(is_target), -1)
    folds[is_perturbed] = [numbers[own] % N_FOLDS for own in sets]
    return folds


def held_out_check(
    cells: Cells, is_target: Mask, is_control: Mask, folds: Indices, refit: Callable[[Cells], Predictor]
) -> pd.DataFrame:
    """Predict each perturbed condition from a fit without its fold, given only how far its targets moved.

    Errors are of the other variables' means, in standard deviations.
    """
    assert cells.scatter is not None
    perturbed, folds = np.flatnonzero(folds >= 0), folds[folds >= 0]
    baseline = np.average(cells.means[is_control], axis=0, weights=cells.worth[is_control])
    observed, is_target = cells.means[perturbed] - baseline, is_target[perturbed]

    def without(fold: int) -> Floats:
        return _passed_on(refit(cells.without(perturbed[folds == fold])), observed, is_target, cells.scale)

    predicted = np.zeros((len(_PREDICTIONS), *observed.shape))
    for fold, passed_on in enumerate(
        in_threads(without, range(N_FOLDS), 1 + _SPARE_BYTES // cells.scatter.nbytes)
    ):
        is_held = folds == fold
        weights = cells.worth[perturbed, None] * (~is_held[:, None] & ~is_target)
        weights /= np.maximum(weights.sum(axis=0), 1e-12)
        # Any perturbation brings the typical response that no edge explains.
        predicted[0, is_held] = passed_on[is_held] + (weights * (observed - passed_on)).sum(axis=0)
        predicted[2, is_held] = (weights * observed).sum(axis=0)

    guesses, truth = predicted[:, ~is_target], observed[~is_target]
    weights = np.broadcast_to(cells.worth[perturbed, None], observed.shape)[~is_target]
    weights = weights / weights.sum()
    sizes = np.sqrt((guesses**2 @ weights) * (truth**2 @ weights))
    table = {
        "prediction": _PREDICTIONS,
        "error": np.sqrt((guesses - truth) ** 2 @ weights),
        "correlation": np.divide(guesses * truth @ weights, sizes, out=np.zeros(3), where=sizes > 0),
        "conditions": len(perturbed),
    }
    return pd.DataFrame(table)


def _passed_on(predictor: Predictor, observed: Floats, is_target: Mask, scale: Floats) -> Floats:
    """The responses to the shifts that move each condition's targets as far as they did move."""
    targets, unit = np.flatnonzero(is_target.any(axis=0)), np.where(scale > 0, scale, 1)
    effects = predictor.mean((targets[:, None] == np.arange(len(unit))) * unit) / unit
    responses = np.empty(observed.shape)
    for row, (changes, own) in enumerate(zip(observed, is_target, strict=True)):
        paths = effects[own[targets]]
        responses[row] = np.linalg.lstsq(paths[:, own].T, changes[own], rcond=None)[0] @ paths
    return responses
