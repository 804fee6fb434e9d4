"""Whether a programme of many variables varies more in one group: a difference that no edge shows.

A fit takes such programmes out as hidden factors, each group its own. Those would flatter the group that they
came from, so the ones tested here are found in all groups together.
"""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from pcalg_joint.analysis.regressions import Estimates
from pcalg_joint.analysis.selective import equality_p_values
from pcalg_joint.data.groups import Floats, Groups
from pcalg_joint.data.tables import name_index
from pcalg_joint.prepare.factors import Factors

COLUMNS = ["programme", "group", "versus", "ratio", "p_value", "q_value", "verdict", "leading"]
# With fewer samples or subjects, a spread says too little, and the group stays out.
_FEWEST_UNITS = 4
# Of a log variance. Depth moves one by a few percent, which enough cells would make a call.
_LEAST_ERROR = 0.05


def programme_table(groups: Groups | None, factors: Factors, fdr: float) -> pd.DataFrame:
    """Test that each of the ``factors``, which are still in the ``groups``, has one variance in all."""
    if groups is None or not factors.n:
        return pd.DataFrame(columns=COLUMNS)
    spreads = _log_variances(groups, factors.loadings.to_numpy())
    is_compared = np.isfinite(spreads.weight[:, 0])
    if is_compared.sum() < 2:
        return pd.DataFrame(columns=COLUMNS)
    logs, labels = spreads.weight[is_compared], name_index(groups.labels)[is_compared]
    p_values = equality_p_values(spreads)
    q_values = false_discovery_control(p_values)
    columns = [
        _names(factors),
        labels[logs.argmax(axis=0)],
        labels[logs.argmin(axis=0)],
        np.exp(np.ptp(logs, axis=0) / 2),
        p_values,
        q_values,
        np.where(q_values <= fdr, "differs", "undetermined"),
        factors.table()["leading"],
    ]
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def programme_loadings(factors: Factors) -> pd.DataFrame:
    """How closely each variable follows each programme."""
    return factors.loadings.set_axis(_names(factors), axis=1).rename_axis("node").reset_index()


def _names(factors: Factors) -> list[str]:
    return [f"programme {number + 1}" for number in range(factors.n)]


def _log_variances(groups: Groups, loadings: Floats) -> Estimates:
    """Groups by programmes, with the jackknife's errors over subjects."""
    weights = loadings / np.where(groups.pooled_scales > 0, groups.pooled_scales, np.inf)[:, None]
    noise = np.zeros((len(groups.labels), 1)) if groups.noise is None else groups.noise @ np.square(weights)
    subjects = np.arange(groups.offsets[-1]) if groups.subjects is None else groups.subjects
    logs, scatter, n_units = np.full((3, len(groups.labels), loadings.shape[1]), np.nan)
    for group, own in enumerate(np.split(subjects, groups.offsets[1:-1])):
        scores = groups.block(group).T @ (groups.scales[group, :, None] * weights)
        # Every group gets the counting noise of the shallowest, so that depth makes no difference.
        squares = np.square(scores) + noise.max(axis=0) - noise[group]
        totals = pd.DataFrame(np.column_stack([squares, np.ones(len(own))])).groupby(own).sum().to_numpy()
        if (count := min(len(totals), groups.worth[group])) < _FEWEST_UNITS or not squares.any():
            continue
        rest = totals.sum(axis=0) - totals
        scatter[group] = np.log(rest[:, :-1] / rest[:, -1:]).var(axis=0) * len(totals) * (len(totals) - 1)
        logs[group], n_units[group] = np.log(squares.mean(axis=0) / (1 - 1 / groups.worth[group])), count
    # A small group often misses the outliers that its population has, and its own scatter with them.
    usual = np.nansum(n_units * scatter, axis=0) / np.maximum(np.nansum(n_units, axis=0), 1)
    variance = np.maximum(scatter, usual) / n_units + _LEAST_ERROR**2
    return Estimates(logs, variance, variance, n_units - 1, n_units)
