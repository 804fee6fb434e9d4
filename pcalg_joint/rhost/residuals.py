"""What R's generics ask of a model: its residuals and its likelihood."""

from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.dataset import Dataset
from pcalg_joint.data.groups import Groups
from pcalg_joint.data.tables import name_index, positions_by_name
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.likelihood import prepared_log_likelihood
from pcalg_joint.pipeline.result import Fit


def residuals(model: Any, data: Dataset) -> pd.DataFrame:
    """What each variable's equation leaves of the prepared rows, in the order of the data."""
    fit, parts = model.result_, []
    groups = _prepared(model, data)
    for group, known in enumerate(NameIndex(fit.labels, "group").several(groups.labels)):
        network, values = fit.network_of(known), groups.values(group)
        parts.append(values - values @ network.matrix(0) - network.intercepts)
    table = pd.DataFrame(np.concatenate(parts), groups.sample_names, name_index(fit.nodes), copy=False)
    return table.iloc[np.argsort(groups.rows, kind="stable")]


def log_likelihood(model: Any, data: Dataset) -> dict[str, float]:
    """The estimator's `score`, summed over the rows; their number; and that of the fitted parameters."""
    fit: Fit = model.result_
    if data.covariates is None:
        # As conditions, groups of any size can be scored.
        groups = collect_groups(data, None, fit.plan.missing, shared=True)
        mean = model.score(groups)
    else:
        # A fit keeps no coefficients of covariates, so they are taken out anew.
        groups = _prepared(model, data)
        tables = [np.empty((0, len(fit.nodes)))] * len(fit.labels)
        for group, known in enumerate(NameIndex(fit.labels, "group").several(groups.labels)):
            tables[known] = groups.values(group)
        mean = prepared_log_likelihood(fit, tables)
    n_rows, networks = len(groups.rows), fit.fitted
    n_parameters = np.count_nonzero(networks.weights) + 2 * np.count_nonzero(networks.variances)
    n_parameters += np.count_nonzero(fit.factors.effects) + len(
        () if fit.screen is None else fit.screen.targets
    )
    return {"value": mean * n_rows, "nobs": n_rows, "df": int(n_parameters)}


def _prepared(model: Any, data: Dataset) -> Groups:
    groups: Groups = model.prepared(data).groups
    return groups.take_variables(np.array(positions_by_name(groups.names, model.nodes_, "the data")))
