"""Whether weights are shown to be alike, and how many samples would settle an edge that is left open."""

import numpy as np
from scipy.special import chdtri, chndtrinc, ndtri

from pcalg_joint.analysis import selective
from pcalg_joint.analysis.comparison import Evidence
from pcalg_joint.analysis.directions import Mask
from pcalg_joint.analysis.readings import largest_by_edge
from pcalg_joint.data.groups import Floats

_POWER = 0.8
# An edge that only just missed a verdict still has to outgrow the luck that got it so far.
_LEAST_GROWTH = 1.5
# Past this many times the present study, the figure is noise.
MOST_GROWTH = 100


def are_alike(evidence: Evidence, margins: Floats) -> Mask:
    """Whether, in every reading, the interval of every difference is within that reading's margin."""
    labels, confidence, estimates, spare, edge, untestable, *_ = evidence
    alike = ~untestable
    for versus in range(len(labels) - 1):
        left = np.flatnonzero(alike[edge] & np.isfinite(margins))
        others = np.arange(versus + 1, len(labels))
        differences = selective.differences(estimates.of_readings(left), spare[left], others, versus)
        low, high = differences.intervals(confidence)
        alike[edge[left[~(np.maximum(-low, high) < margins[left]).all(axis=0)]]] = False
    return alike


def growth_needed(evidence: Evidence, margins: Floats, level: float) -> Floats:
    """How many times larger a study would probably give each edge a verdict, if its weights are as estimated.

    ``level`` is the p-value that a call of "differs" takes.
    """
    estimates = evidence.estimates
    _, observed, freedom = selective.least_different(estimates, evidence.edge)
    distinct, which = np.unique(freedom, return_inverse=True)
    signal = chndtrinc(chdtri(distinct, level), distinct, 1 - _POWER)[which]
    # The widest difference, with the error of the two least certain groups.
    room = margins - (np.fmax.reduce(estimates.weight) - np.fmin.reduce(estimates.weight))
    errors = np.sqrt(np.sort(np.nan_to_num(estimates.variance), axis=0)[-2:].sum(axis=0))
    if estimates.pairing is not None and estimates.overlap is not None:
        errors *= np.sqrt(1 - estimates.pairing * estimates.overlap.max())
    reach = errors * (ndtri((1 + evidence.confidence) / 2) + ndtri(_POWER))
    with np.errstate(divide="ignore"):
        to_differ = signal / observed
        to_agree = largest_by_edge(np.where(room > 0, np.square(reach / room), np.inf), evidence.edge)
    growth = np.maximum(np.minimum(to_differ, to_agree), _LEAST_GROWTH)
    has_weights = largest_by_edge(np.isfinite(estimates.weight).sum(axis=0), evidence.edge) > 1
    return np.where(has_weights & ~evidence.untestable & (growth <= MOST_GROWTH), growth, np.inf)


def rounded_up(counts: Floats) -> Floats:
    """To two significant digits."""
    step = 10 ** np.maximum(np.floor(np.log10(np.where(np.isfinite(counts), counts, 1))) - 1, 0)
    return np.ceil((counts / step).round(6)) * step
