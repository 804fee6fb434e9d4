"""What every estimator shows once it is fitted."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, Tags

from pcalg_joint.data.groups import Groups
from pcalg_joint.estimators.networks import Networks, SquareTables
from pcalg_joint.graphs.graph import Graph


class NetworkEstimator(BaseEstimator):
    """An estimator whose result is a network for each group. Its tables are built when first read."""

    missing: str
    networks_: Networks

    @cached_property
    def graphs_(self) -> dict[Hashable, Graph]:
        """Each group's graph."""
        return {label: self._group_graph(group) for group, label in enumerate(self._fitted().labels)}

    @cached_property
    def weights_(self) -> Mapping[Hashable, pd.DataFrame]:
        """Each group's weights, [source, target], in the data's units."""
        networks = self._fitted()
        return SquareTables(networks.nodes, networks.labels, networks.arcs, networks.weights)

    @cached_property
    def variances_(self) -> pd.DataFrame:
        """The noise variances, a row for each variable and a column for each group."""
        return self._fitted().variance_table()

    @cached_property
    def edges_(self) -> pd.DataFrame:
        """A row for each edge of each group: source, target, group, weight and directed."""
        return self._fitted().edge_table(self.graphs_)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of the rows of X, each under the network of its group in y."""
        return self._fitted().log_likelihood(X, y, self.missing)

    def _group_graph(self, group: int) -> Graph:
        raise NotImplementedError

    def _fitted(self) -> Networks:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit(X, y) first.")
        return self.networks_

    def _forget(self) -> None:
        """Drop the last fit, so that it cannot pass for the result of one that fails."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _record_input(self, groups: Groups) -> None:
        self.nodes_, self.labels_ = groups.names, groups.labels
        self.group_sizes_ = dict(zip(groups.labels, groups.sizes.tolist(), strict=True))
        self.n_samples_, self.n_features_in_ = int(groups.offsets[-1]), len(groups.names)
        if all(isinstance(name, str) for name in groups.names):
            self.feature_names_in_ = np.array(groups.names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "networks_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # y holds classes. Saying so makes scikit-learn stratify its folds, so that none lacks a group.
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.input_tags.allow_nan = self.missing == "drop"
        return tags
