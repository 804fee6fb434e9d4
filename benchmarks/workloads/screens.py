"""Perturbation screens: guides that shift their target's equation and cut no edge."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.workloads.counts import NOISE_VARIANCE, latent_network
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.simulate import Simulation

CONTROL = "NT"
KNOCK_DOWN = float(np.log(1 / 4))


def screen(seed: int = 0, *, p: int = 60, n_guides: int = 50, **design) -> Simulation:
    """A `latent_network` with some of its genes knocked down. Further keywords go to `knocked_down`."""
    rng = np.random.default_rng(seed)
    arcs, weights = latent_network(p, rng)
    return knocked_down(p, arcs, weights, rng.permutation(p)[:n_guides], rng, **design)


def pairs(seed: int = 0, **design) -> Simulation:
    """Thirty separate edges of weight 0.7, with every gene knocked down."""
    rng = np.random.default_rng(seed)
    return knocked_down(
        60, rng.permutation(60).reshape(30, 2), np.full(30, 0.7), np.arange(60), rng, **design
    )


def knocked_down(
    p: int,
    arcs: np.ndarray,
    weights: np.ndarray,
    genes: np.ndarray,
    rng: np.random.Generator,
    *,
    cells: int = 100,
    controls: int = 2000,
    effect: float = KNOCK_DOWN,
    escapers: float = 0.0,
    stress: ArrayLike = 0.0,
) -> Simulation:
    """Control cells, and for each gene a guide that bears its name and adds `effect` to its equation.

    A share `escapers` of the cells do not respond. In those that do, each guide also sets off one response,
    whose entries have the standard deviation `stress`, with a standard normal strength.
    """
    names = [f"X{j}" for j in range(p)]
    labels = (CONTROL, *(names[gene] for gene in genes))
    guide = np.repeat(np.arange(-1, len(genes)), [controls] + [cells] * len(genes))
    columns = rng.normal(0, np.sqrt(NOISE_VARIANCE), (p, len(guide)))
    responds = np.flatnonzero((guide >= 0) & (rng.random(len(guide)) >= escapers))
    columns[genes[guide[responds]], responds] += effect
    strengths = rng.normal(size=len(genes))[guide[responds]]
    for column, entry in zip(columns, rng.normal(0, np.asarray(stress), p), strict=True):
        column[responds] += entry * strengths
    order = topological_order(Graph.from_indices(names, arcs))
    for edge in np.argsort(np.argsort(order)[arcs[:, 1]]):
        columns[arcs[edge, 1]] += weights[edge] * columns[arcs[edge, 0]]
    return Simulation(
        X=pd.DataFrame(columns.T, columns=names, copy=False),
        y=np.array(labels)[guide + 1],
        labels=labels,
        arcs=arcs,
        coefficients=np.broadcast_to(weights, (len(labels), len(arcs))),
        variances=np.broadcast_to(NOISE_VARIANCE, (len(labels), p)),
        order=[names[j] for j in order],
        targets={label: [label] * (label != CONTROL) for label in labels},
    )


def in_batches(data: Simulation, spread: float, seed: int = 0) -> Simulation:
    """The same data, with a normal shift of every measurement in each condition."""
    shifts = np.random.default_rng([seed, 4]).normal(0, spread, (len(data.labels), data.X.shape[1]))
    return replace(data, X=data.X + shifts[pd.Index(data.labels).get_indexer(pd.Index(data.y))])
