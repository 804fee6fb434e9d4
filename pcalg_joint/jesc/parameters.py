"""Weights and noise variances. Given a parent set, their posterior is normal and inverse gamma."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaincinv

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.least_squares import MomentFit, fit_moments

_DRAWS_FOR_INTERVALS = 2048


class MedianModel(NamedTuple):
    """The edges with a probability above one half, and each parameter's posterior median given those edges.

    The arrays are those of `Networks`, on the standardised scale. ``evidence`` is each squared t statistic.
    """

    arcs: Indices
    coefficients: Floats
    variances: Floats
    probabilities: Floats
    evidence: Floats


class _Draws(NamedTuple):
    """One node's parameters in one group and in the user's units, a column for each draw.

    A place without a parent holds the node itself.
    """

    node: int
    group: int
    parents: Indices
    weights: Floats
    variances: Floats


def median_model(posterior: Posterior) -> MedianModel:
    model = posterior.model
    arcs, probabilities = posterior.edges(0.5)
    coefficients, unexplained = np.zeros_like(probabilities), model.table.variances.copy()
    evidence = np.zeros_like(probabilities)
    nodes, starts, counts = np.unique(arcs[:, 1], return_index=True, return_counts=True)
    for node, start, count in zip(nodes, starts, counts, strict=True):
        family = slice(start, start + count)
        matrices = model.regression_matrices(0, len(model.sizes), np.append(arcs[family, 0], node))
        fit = fit_moments(matrices, probabilities[:, family] > 0.5)
        coefficients[:, family], unexplained[:, node] = fit.weights, fit.unexplained
        errors = np.linalg.inv(fit.gram).diagonal(axis1=1, axis2=2) * fit.unexplained[:, None]
        evidence[:, family] = model.sizes[:, None] * fit.weights**2 / errors.clip(min=EXACT_FIT)
    shapes, scales = _inverse_gamma(model)
    variances = unexplained * (scales / gammaincinv(shapes, 0.5))[:, None]
    return MedianModel(arcs, coefficients, variances, probabilities, evidence)


def weight_draws(posterior: Posterior, n_draws: int) -> pd.DataFrame:
    pieces = []
    for draws in _draw(posterior, n_draws):
        draw, place = np.nonzero(draws.weights.transpose())
        edges = {"source": draws.parents[place, draw], "target": draws.node, "group": draws.group}
        pieces.append({"draw": draw, **edges, "weight": draws.weights[place, draw]})
    return posterior.table(pieces)


def variance_draws(posterior: Posterior, n_draws: int) -> pd.DataFrame:
    return posterior.table(
        [
            {
                "draw": np.arange(n_draws),
                "node": draws.node,
                "group": draws.group,
                "variance": draws.variances,
            }
            for draws in _draw(posterior, n_draws)
        ]
    )


def weight_intervals(posterior: Posterior, level: float, minimum: float) -> pd.DataFrame:
    samples = {node: (sample.candidates, chances) for node, sample, chances in posterior.families()}
    pieces = []
    for draws in _draw(posterior, _DRAWS_FOR_INTERVALS):
        candidates, by_group = samples[draws.node]
        probabilities = by_group[draws.group]
        chosen = probabilities > minimum
        sources = candidates[chosen]
        weights = ((draws.parents == sources[:, None, None]) * draws.weights).sum(axis=1)
        edges = {"source": sources, "target": draws.node, "group": draws.group}
        pieces.append(edges | {"probability": probabilities[chosen]} | _quantiles(weights, level))
    return posterior.table(pieces)


def variance_intervals(posterior: Posterior, level: float) -> pd.DataFrame:
    return posterior.table(
        [
            {"node": draws.node, "group": draws.group} | _quantiles(draws.variances, level)
            for draws in _draw(posterior, _DRAWS_FOR_INTERVALS)
        ]
    )


def _quantiles(draws: Floats, level: float) -> dict[str, Floats]:
    # np.quantile takes several times as long as a sort.
    ordered, shares = np.sort(draws), {"median": 0.5, "low": (1 - level) / 2, "high": (1 + level) / 2}
    return {name: ordered[..., round(share * (draws.shape[-1] - 1))] for name, share in shares.items()}


def _draw(posterior: Posterior, n_draws: int) -> Iterator[_Draws]:
    """The same draws at every call. The groups of one draw come from one state of the node's chains."""
    model = posterior.model
    shapes, scales = _inverse_gamma(model)
    precisions = model.sizes * (model.constants.powers(model.sizes) + model.constants.gammas(model.sizes))
    for position, (node, sample, _) in enumerate(posterior.families()):
        rng = model.generator(posterior.seed, "drawing", position)
        states = np.resize(rng.permutation(len(sample.draws)), n_draws)
        parent_sets = posterior.parent_sets(position)
        for group in np.argsort(model.group_ranks).tolist():
            families, family_of_state = _distinct_families(parent_sets[:, model.set_of_group[group]], node)
            fit, drawn = _regress_families(model, group, families), family_of_state[states]
            variances = scales[group] * fit.unexplained[drawn] / rng.gamma(shapes[group], size=n_draws)
            parents, units = families[:, :-1], model.scales[group]
            to_units = np.divide(
                units[node],
                units[parents],
                out=np.zeros(parents.shape),
                where=(parents != node) & (units[parents] > 0),
            )
            roots = np.linalg.inv(np.linalg.cholesky(fit.gram)) * to_units[:, None]
            noise = rng.standard_normal((parents.shape[1], n_draws)) * np.sqrt(variances / precisions[group])
            weights = (fit.weights * to_units).T.take(drawn, axis=-1)
            weights += np.einsum("jid,id->jd", roots.T.take(drawn, axis=-1), noise)
            yield _Draws(node, group, parents.T.take(drawn, axis=-1), weights, variances * units[node] ** 2)


def _inverse_gamma(model: Model) -> tuple[Floats, Floats]:
    """The shape of each group's posterior on a variance, and its scale for a residual variance of 1."""
    return model.constants.weights(model.sizes), model.constants.powers(model.sizes) * model.sizes / 2


def _distinct_families(parent_sets: NDArray, node: int) -> tuple[Indices, Indices]:
    """The distinct rows, each with the node added at its end, and which of them each row is."""
    families = np.column_stack([parent_sets, np.full(len(parent_sets), node)])
    # Rows compare much faster as bytes than through np.unique's axis.
    as_bytes = np.ascontiguousarray(families).view(f"S{families[0].nbytes}").ravel()
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    distinct = families[first]
    return distinct[:, : 1 + (distinct != node).sum(axis=1).max()], which


def _regress_families(model: Model, group: int, families: Indices) -> MomentFit:
    variables = np.unique(families)
    matrix = model.regression_matrices(group, group + 1, variables)[0]
    places = np.searchsorted(variables, families)
    return fit_moments(matrix[places[:, :, None], places[:, None, :]], families[:, :-1] != families[:, -1:])
