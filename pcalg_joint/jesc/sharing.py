"""Whether any edge is *partly shared*: held by several groups, and not by all.

A weak effect in one group looks much like none. So where every edge is in fact private or in all groups, as
the jointGES paper has it, the likeliest prior still takes the weakest effects for gaps. Here that simpler
model is weighed against the general one, at even odds.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp
from scipy.stats import binom

from pcalg_joint.data.dependence import EXACT_FIT
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.jesc.model import Model
from pcalg_joint.jesc.slabs import Slabs
from pcalg_joint.jesc.state import STRENGTHS, Chain, Target
from pcalg_joint.least_squares import fit_moments

_TINY = 1e-300
# The prior is learned from some of the nodes, so it must leave the others room for a plain gap.
_LEAST_CHANCE = 0.01


class DrawnEdges(NamedTuple):
    """The pairs that some group holds in one draw, each array of shape (K, E).

    ``strengths`` are those beside the group's other parents, whether it has the edge or not, and ``freedom``
    the rows that those parents leave.
    """

    held: NDArray[np.bool_]
    strengths: Floats
    freedom: Indices

    @classmethod
    def of(cls, model: Model, nodes: Sequence[tuple[Target, Chain]]) -> Self:
        families = [_family(model, target.node, chain) for target, chain in nodes]
        return cls(*(np.hstack(parts) for parts in zip(*families, strict=True)))

    def gaps_by_strength(self) -> Floats:
        """For each group, its count of the edges that it lacks though several others hold them."""
        group, edge = np.nonzero(~self.held & (self.held.sum(axis=0) > 1))
        counts = np.zeros((len(self.held), len(STRENGTHS)))
        np.add.at(counts, (group, (self.strengths[group, edge] * (len(STRENGTHS) - 1) + 0.5).astype(int)), 1)
        return counts


def chance_of_partial_sharing(edges: DrawnEdges, slabs: Slabs, by_strength: Floats) -> float:
    """The general model's posterior probability, over slabs that take none, half or all gaps for edges."""
    gaps = edges.gaps_by_strength()
    evidence = [
        log_evidence(slabs.log_factors(by_strength + share * gaps, edges.strengths, edges.freedom))
        for share in (0, 0.5, 1)
    ]
    simple, general = logsumexp(evidence, axis=0)
    return max(float(expit(general - simple)), _LEAST_CHANCE)


def log_evidence(log_factors: Floats) -> tuple[float, float]:
    """Of the simple model and the general one, from each group's log Bayes factor for each edge, (K, E).

    Three shares are uniform beforehand: the edges that are not in all groups, those of them that are partly
    shared (none, in the simple model), and the groups that hold such an edge. So many private edges beside
    few gaps speak for the simple model, and without private edges it has no such advantage.
    """
    n_groups = len(log_factors)
    (differing, by_differing), (partial, by_partial), (holding, by_holding) = map(_uniform, (32, 16, 8))
    private = logsumexp(log_factors, axis=0, b=1 / n_groups)
    # With each group holding the edge independently, less the cases of no group, one and all.
    ends = np.array([np.zeros_like(private), private, log_factors.sum(axis=0)])
    free = np.array([np.logaddexp(np.log1p(-q), np.log(q) + log_factors).sum(axis=0) for q in holding])
    scale = np.vstack([ends, free]).max(axis=0)
    ends, of_ends = np.exp(ends - scale), binom.pmf([0, 1, n_groups], n_groups, holding[:, None])
    between = (np.exp(free - scale) - of_ends @ ends).clip(min=0) / (1 - of_ends.sum(axis=1, keepdims=True))

    def given(unless_in_all: Floats) -> float:
        likelihoods = ends[2] + differing[:, None] * (unless_in_all - ends[2])
        return float(logsumexp(np.log(likelihoods + _TINY).sum(axis=1), b=by_differing) + scale.sum())

    general = [[given((1 - share) * ends[1] + share * own) for share in partial] for own in between]
    return given(ends[1]), float(logsumexp(general, b=np.outer(by_holding, by_partial)))


def _uniform(n_points: int) -> tuple[Floats, Floats]:
    """Gauss's points and weights for averaging over a share from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def _family(model: Model, node: int, chain: Chain) -> DrawnEdges:
    sources = np.flatnonzero(chain.counts)
    held = chain.held[sources].T[model.set_of_group]
    moments = model.covariance_matrices(0, len(held), np.append(sources, node))
    fit = fit_moments(moments, held)
    inverse, cross = np.linalg.inv(fit.gram), moments[:, :-1, :-1] * held[:, :, None]
    # What each source would add to the node's explained variance, or does add.
    left = moments.diagonal(axis1=1, axis2=2)[:, :-1] - (cross * (inverse @ cross)).sum(axis=1)
    covariances = moments[:, :-1, -1] - (cross * fit.weights[:, :, None]).sum(axis=1)
    explained = np.where(
        held, fit.weights**2 / inverse.diagonal(axis1=1, axis2=2), covariances**2 / left.clip(min=EXACT_FIT)
    )
    squares = explained / (fit.unexplained[:, None] + held * explained).clip(min=EXACT_FIT)
    freedom = (model.sizes - 2 - held.sum(axis=1))[:, None] + held
    return DrawnEdges(held, np.sqrt(squares.clip(max=1 - EXACT_FIT)), freedom.clip(min=1))
