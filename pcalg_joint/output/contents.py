"""What there is to say about a result: its tables, facts and settings."""

import dataclasses
import platform
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcalg_joint import __version__
from pcalg_joint.analysis.differential import GroupComparison
from pcalg_joint.analysis.stability import Stability
from pcalg_joint.output.networks import NetworkView, as_networks
from pcalg_joint.output.parts import Parts, parts_of
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.prepare.factors import Factors
from pcalg_joint.rsession.session import run
from pcalg_joint.screens.record import Screen
from pcalg_joint.storage.folders import ResultTables

# Every pair of groups is contrasted for every edge, so the table grows with the square of their number.
_MOST_CONTRASTED_GROUPS = 12
_LEAST_PROBABILITY = 0.05
_LEVEL, _MOST_ASSOCIATED = 0.05, 3
_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "scikit-learn": "sklearn",
    "numba": "numba",
}
_R_VERSIONS = 'function() c(format(getRversion()), format(packageVersion("pcalg")))'


@dataclass
class Contents:
    """A result, ready to print or write.

    ``tables`` are keyed by file name, ``plan`` is what ran, and ``command`` repeats the run.
    """

    title: str
    parts: Parts
    networks: NetworkView
    tables: dict[str, pd.DataFrame]
    settings: dict[str, Any] = field(default_factory=dict)
    plan: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    command: str | None = None

    @property
    def backing_of_arrows(self) -> str:
        """What stands behind a direction, as the start of a clause."""
        if self.settings.get("order") is not None:
            return "the given order dictates"
        has_knowledge = self.settings.get("knowledge") is not None
        return "the data or the given knowledge support" if has_knowledge else "the data support"


def contents_of(result: Any) -> Contents:
    """The contents of a fitted estimator, an analysis, a Graph or a mapping from label to Graph."""
    if isinstance(result, Contents):
        return result
    parts, networks = parts_of(result), as_networks(result)
    contents = Contents("Networks", parts, networks, {"edges.csv": networks.table})
    if parts.estimator is not None:
        contents.settings = settings_of(parts.estimator)
    if parts.fit is not None:
        _add_fit(contents, parts.fit)
    if parts.comparison is not None:
        _add_comparison(contents, parts.comparison)
    if parts.selection is not None:
        _add_selection(contents, parts.selection)
    if parts.stored is not None:
        _add_stored(contents, parts.stored)
    return contents


def settings_of(estimator: Any) -> dict[str, Any]:
    """An estimator's name and parameters, as plain values."""
    settings = {"estimator": type(estimator).__name__}
    for name, value in estimator.get_params(deep=False).items():
        if name != "progress":
            settings[name] = _plain(value)
    return settings


def versions(contents: Contents) -> dict[str, str]:
    """The versions of what computed the result."""
    if contents.parts.stored is not None:
        return contents.parts.stored.versions
    found = {"pcalg-joint": __version__, "Python": platform.python_version()}
    found |= {
        name: sys.modules[module].__version__ for name, module in _LIBRARIES.items() if module in sys.modules
    }
    # A fit on pcalg has loaded R; a model that was unpickled elsewhere has not, and R may be missing there.
    if contents.facts.get("engine") == "pcalg" and "rpy2.rinterface" in sys.modules:
        found |= dict(zip(("R", "pcalg"), map(str, run(_R_VERSIONS)), strict=True))
    return found


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _add_fit(contents: Contents, fit: Fit) -> None:
    contents.title = f"{fit.plan.method} networks"
    contents.plan = {name: value for name, value in _plain(fit.plan).items() if name != "progress"}
    contents.notes += fit.notes
    contents.tables["union.csv"] = fit.graph.edges()
    if fit.intervals is not None:
        contents.tables["intervals.csv"] = fit.intervals.table(fit.fitted)
    if fit.support is not None or fit.posterior is not None:
        contents.tables["probabilities.csv"] = fit.edge_probabilities(_LEAST_PROBABILITY)
    if fit.factors.n:
        contents.tables |= _factor_tables(fit.factors)
    if fit.screen is not None:
        contents.title = "The network under interventions"
        contents.tables |= _screen_tables(fit.screen)
    if fit.counts is not None:
        contents.tables["counting_noise.csv"] = fit.counts.table()
    if fit.penalty is not None:
        contents.facts["penalty per edge"] = f"{fit.penalty:.4g}"
    if fit.engine is not None:
        contents.facts["engine"] = fit.engine
    if fit.posterior is not None:
        diagnostics = contents.tables["diagnostics.csv"] = fit.posterior.diagnostic_table()
        contents.facts["chains converged"] = "yes" if diagnostics["converged"].all() else "no"
        if fit.plan.order is None and fit.support is None:
            contents.notes.append(
                "The probabilities are conditional on an order estimated from the same data."
            )


def _factor_tables(factors: Factors) -> dict[str, pd.DataFrame]:
    tables = {
        "hidden_factors.csv": factors.table(),
        "factor_loadings.csv": factors.loadings.rename_axis("node").reset_index(),
        "factor_scores.csv": factors.scores.rename_axis("sample").reset_index(),
    }
    if (tests := factors.associations) is not None and len(tests):
        # Every factor is tried against every column, so Bonferroni's bound decides which are worth naming.
        clear = tests[tests["p_value"] * len(tests) < _LEVEL].groupby("factor").head(_MOST_ASSOCIATED)
        words = {
            factor: ", ".join(f"{row.column} ({row.explained:.0%})" for row in own.itertuples())
            for factor, own in clear.groupby("factor")
        }
        tables["hidden_factors.csv"]["goes_with"] = [words.get(factor, "") for factor in factors.shares.index]
        tables["factor_associations.csv"] = tests
    return tables


def _screen_tables(screen: Screen) -> dict[str, pd.DataFrame]:
    tables = {"target_effects.csv": screen.targets, "condition_summary.csv": screen.conditions}
    if screen.check is not None:
        tables["held_out_check.csv"] = screen.check
    if screen.responses.shape[1]:
        tables["shared_responses.csv"] = screen.responses.rename_axis("node").reset_index()
    return tables


def _add_comparison(contents: Contents, comparison: GroupComparison) -> None:
    contents.title = "Differences between the groups"
    contents.tables |= {"differences.csv": comparison.edges, "intervals.csv": comparison.weights}
    if len(comparison.variables):
        contents.tables["variable_tests.csv"] = comparison.variables
    if len(comparison.programmes):
        contents.tables["programme_tests.csv"] = comparison.programmes
        contents.tables["programme_loadings.csv"] = comparison.programme_loadings
    contents.settings |= comparison.settings
    contents.notes += comparison.notes
    if len(contents.networks.labels) <= _MOST_CONTRASTED_GROUPS:
        contents.tables["contrasts.csv"] = comparison.contrasts()


def _add_stored(contents: Contents, stored: ResultTables) -> None:
    contents.tables, contents.settings = dict(stored.tables), dict(stored.settings)
    contents.command = stored.command
    contents.notes = [
        *stored.notes,
        "This result was read from tables that hold no standard deviations, so the pictures show each "
        "weight in the data's own units.",
    ]


def _add_selection(contents: Contents, selection: Stability) -> None:
    contents.title = "Stability selection"
    contents.tables |= {
        "union.csv": selection.graph.edges(),
        "frequencies.csv": selection.frequencies(),
        "hubs.csv": selection.hubs(),
    }
    if selection.graphs:
        each = {str(label): selection.frequencies(label) for label in selection.graphs}
        contents.tables["group_frequencies.csv"] = pd.concat(each, names=["group"]).reset_index("group")
    contents.facts["stable edges in the union"] = f"{selection.graph.n_edges:,}"
    contents.settings |= {
        name: _plain(getattr(selection, name)) for name in ("n_subsamples", "multipliers", "threshold")
    }
