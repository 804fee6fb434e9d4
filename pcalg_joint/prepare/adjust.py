"""Adjusting a table for covariates ahead of a fit."""

from collections.abc import Hashable, Mapping
from typing import Any

from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.groups import Groups
from pcalg_joint.prepare.counts.levels import latent_levels
from pcalg_joint.prepare.covariates import remove_covariates
from pcalg_joint.prepare.gaps import fill_gaps
from pcalg_joint.prepare.usable import usable_part


def adjust_covariates(
    X: Any,
    y: Any = None,
    *,
    covariates: Any,
    subject: Any = None,
    missing: str = "estimate",
    targets: Mapping[Hashable, Any] | None = None,
    library_size: Any = None,
    counts: bool | str = "auto",
) -> Groups:
    """Regress the covariates out of every variable, within each group.

    Estimators and analyses take ``covariates`` themselves, and counts must go that way. This function
    serves the score classes, and shows the adjusted values. Each group is worth one row less for each
    degree of freedom that its covariates used, and every score, penalty and test counts the loss.

    Parameters
    ----------
    X, y, subject, missing
        As for `JointGES`.
    covariates : name, list of names, or table
        Columns of ``X`` (of ``X.obs`` for AnnData), or a DataFrame, Series or array with a row for each
        row of ``X``. Numbers enter linearly, unless they are whole and named like a batch or an ID.
        Anything else is categorical.
    targets : mapping, optional
        As for `GIES`. The covariates are then fitted once, across all conditions.
    library_size, counts : optional
        As for `JointGES`. Counts become log expression levels before the covariates come out.

    Returns
    -------
    Groups
        Pass it as ``X``, with no ``y``, to any score, estimator or analysis.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> adjust_covariates(X, y, covariates=["alcohol", "ash"]).worth
    array([57, 69, 46])
    """
    shared = targets is not None
    groups = collect_groups(
        X, y, missing, shared, subject=subject, library_size=library_size, covariates=covariates
    )
    # A broken sample would otherwise be spread over its whole batch.
    groups = usable_part(groups, missing, True, shared)
    groups, _ = latent_levels(groups, counts, shared)
    return remove_covariates(fill_gaps(groups, shared), shared)
