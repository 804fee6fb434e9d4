"""What every estimator does: turn its settings into a Plan, run it, and show the Fit."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.groups import Groups
from pcalg_joint.data.limits import within_memory
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.networks import SquareTables
from pcalg_joint.pipeline.likelihood import log_likelihood
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.pipeline.result import Fit, Prepared
from pcalg_joint.pipeline.run import estimate, prepare
from pcalg_joint.progress import whole_fit
from pcalg_joint.settings import check_probability
from pcalg_joint.stored import UpgradedWhenUnpickled
from pcalg_joint.threads import using_threads


def _from_fit(read: Any, doc: str) -> Any:
    return property(lambda model: read(model._result()), doc=doc)


class NetworkEstimator(UpgradedWhenUnpickled, BaseEstimator):
    """An estimator whose result is a network for each group. Its tables are built when first read."""

    missing: str
    result_: Fit
    newer_field = "factors"

    plan_ = _from_fit(lambda fit: fit.plan, "What ran, and with which values.")
    notes_ = _from_fit(lambda fit: list(fit.notes), "What was left out or allowed for.")
    nodes_ = _from_fit(lambda fit: fit.nodes, "The variables.")
    labels_ = _from_fit(lambda fit: fit.labels, "The groups.")
    group_sizes_ = _from_fit(lambda fit: fit.by_label(fit.sizes), "The rows used, by group.")
    worth_ = _from_fit(lambda fit: fit.by_label(fit.worth), "The independent rows that they were worth.")
    n_samples_ = _from_fit(lambda fit: int(fit.sizes.sum()), "The rows used.")
    n_features_in_ = _from_fit(lambda fit: len(fit.nodes) + len(fit.left_out), "The variables given.")
    n_factors_ = _from_fit(lambda fit: fit.factors.n, "The number of hidden factors.")
    factors_ = _from_fit(lambda fit: fit.factors.scores, "Each row's value of each hidden factor.")
    loadings_ = _from_fit(lambda fit: fit.factors.loadings, "Each variable's correlation with each factor.")
    graph_ = _from_fit(lambda fit: fit.graph, "The union.")
    graphs_ = _from_fit(lambda fit: fit.graphs, "Each group's graph.")
    dag_ = _from_fit(lambda fit: fit.fitted.dag, "The DAG that the weights and variances refer to.")

    def make_plan(self) -> Plan:
        """The settings, checked, as the stages of a fit."""
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any = None, *, subject: Any = None, library_size: Any = None, covariates: Any = None
    ) -> Self:
        """Estimate every group's network.

        Parameters
        ----------
        X : DataFrame, array, AnnData, a mapping from group label to one of those, or a Dataset
            Samples in rows.
        y : array-like or str, optional
            A group label for each row, or the name of the column that holds them.
        subject : array-like or str, optional
            Likewise, the patient, donor or animal that each row comes from.
        library_size : array-like or str, optional
            Likewise, each row's total count over all genes. By default it is measured on X.
        covariates : name, list of names, or table, optional
            What to take out of every variable, such as batch or age.
        """
        return self._fit(X, y, {"subject": subject, "library_size": library_size, "covariates": covariates})

    def prepared(self, X: Any, y: Any = None, **facts: Any) -> Prepared:
        """The data as this estimator would search them. ``facts`` are the keywords of `fit`."""
        plan = self.make_plan()
        groups = collect_groups(X, y, plan.missing, plan.shares_one_network, **facts)
        return prepare(plan, groups, overwrite=not isinstance(X, Groups))

    def with_result(self, fit: Fit) -> Self:
        """This estimator, holding a fit that was made or stored elsewhere."""
        self._forget()
        self.result_ = fit
        return self

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The variables, where all have text for names."""
        if not all(isinstance(name, str) for name in self.nodes_):
            raise AttributeError("The variables have no names.")
        return np.array(self.nodes_, dtype=object)

    @cached_property
    def weights_(self) -> Mapping[Hashable, pd.DataFrame]:
        """Each group's weights, [source, target], in the data's units."""
        networks = self._result().fitted
        return SquareTables(networks.nodes, networks.labels, networks.arcs, networks.weights)

    @cached_property
    def variances_(self) -> pd.DataFrame:
        """The noise variances, a row for each variable and a column for each group."""
        return self._result().fitted.variance_table()

    @cached_property
    def edges_(self) -> pd.DataFrame:
        """A row for each edge of each group: source, target, group, weight, directed and probabilities."""
        return self._result().edge_table()

    def edge_probabilities(self, minimum: float = 0.05) -> pd.DataFrame:
        """Every candidate edge with a probability above ``minimum``, best first.

        Returns
        -------
        DataFrame
            source, target, group, probability, directed, direction_probability, and whether ``edges_`` has
            ``kept`` it. Equal probabilities are ranked by their evidence.
        """
        check_probability("minimum", minimum)
        return self._result().edge_probabilities(minimum)

    def to_networkx(self, group: Hashable | None = None) -> Any:
        """One group's network, or the union, as a DiGraph with weights and probabilities."""
        return self._result().to_networkx(group)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows of X, each under the network of its group in y."""
        return log_likelihood(self._result(), X, y)

    def _fit(self, X: Any, y: Any, facts: dict[str, Any], **extent: Any) -> Self:
        self._forget()
        settings = self.get_params()
        limits = whole_fit(settings["time_limit"], settings["progress"])
        with limits, using_threads(settings["n_jobs"]), within_memory():
            return self.with_result(estimate(self.prepared(X, y, **facts), **extent))

    def _result(self) -> Fit:
        if "result_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit(X, y) first.")
        return self.result_

    def _forget(self) -> None:
        """Drop the last fit, so that it cannot pass for the result of one that fails."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self) and self.result_.networks is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self.missing != "error", True
        return tags


class SearchEstimator(NetworkEstimator):
    """JointGES and GIES, whose two steps can also be run alone."""

    penalty_ = _from_fit(lambda fit: fit.penalty, "The cost of a node's first parent.")
    engine_ = _from_fit(lambda fit: fit.engine, "The engine that searched.")

    def fit_union(self, X: Any, y: Any = None, **facts: Any) -> Graph:
        """Run the search alone, and return the class that it finds. The arguments are those of `fit`."""
        return self._fit(X, y, facts, by_group=False).result_.graph

    def fit_groups(self, X: Any, y: Any = None, *, union: Graph, **facts: Any) -> Self:
        """Skip the search, and fit each group on the edges of ``union``.

        The graph may be a DAG, a class or neither: edges on a cycle are directed anew. ``engine_`` is None.
        """
        if not isinstance(union, Graph):
            raise InputError(f"union must be a Graph, not {type(union).__name__}.")
        return self._fit(X, y, facts, union=union)
