"""Every likely edge of a posterior in one table, best first."""

import numpy as np
import pandas as pd

from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc.parameters import median_model
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.support.record import Support


def ranked_edges(
    posterior: Posterior, networks: Networks, vote: Support | None, is_order_given: bool, minimum: float
) -> pd.DataFrame:
    """The columns of `Support.table`. One order from the data says nothing of how likely a direction is."""
    arcs, probabilities = posterior.edges(minimum)
    median, codes = median_model(posterior), [len(networks.nodes), 1]
    _, listed, held = np.intersect1d(arcs @ codes, median.arcs @ codes, return_indices=True)
    evidence, is_directed = np.zeros(probabilities.shape), np.full(probabilities.shape, is_order_given)
    evidence[:, listed] = median.evidence[:, held]
    is_directed[:, listed] |= networks.directed[:, held] & (networks.weights[:, held] != 0)
    certain = np.full(len(arcs), 1.0 if is_order_given else np.nan)
    forward = certain if vote is None else vote.read(arcs)[1]
    group, arc = np.nonzero(probabilities > minimum)
    # Errors in the last digits must not settle ties.
    best = np.lexsort((-evidence[group, arc].round(6), -probabilities[group, arc].round(9)))
    group, arc = group[best], arc[best]
    columns = {
        "source": arcs[arc, 0],
        "target": arcs[arc, 1],
        "group": group,
        "probability": probabilities[group, arc],
        "directed": is_directed[group, arc],
        "direction_probability": forward[arc],
        "kept": probabilities[group, arc] > 0.5,
    }
    return posterior.table([columns])
