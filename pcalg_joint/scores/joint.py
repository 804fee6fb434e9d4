"""The joint BIC: one parent set for all groups, each with its own coefficients."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import check_groups, in_group
from pcalg_joint.data.covariances import check_covariances
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.scores.base import GaussianScore, capped, parent_cap
from pcalg_joint.scores.penalties import edge_costs
from pcalg_joint.scores.table import Part, ScoreTable, no_matrices, sketch_matrices, term_records


class GroupScore(GaussianScore):
    """A score with one term for each group, at every node."""

    labels: tuple[Hashable, ...]

    def of_groups(self, kept: NDArray[np.bool_]) -> Self:
        """The same score, with the same costs, on the terms of some groups only. No samples are copied."""
        other, numbers = copy.copy(self), np.flatnonzero(kept).tolist()
        other.table = self.table._replace(
            node_terms=np.tile(np.array([0, len(numbers)], np.int64), (len(self.nodes), 1)),
            terms=self.table.terms[numbers],
            variances=self.table.variances[numbers],
        )
        other.means, other.scales = self.means[numbers], self.scales[numbers]
        other.labels, other.places = tuple(self.labels[k] for k in numbers), [self.places[k] for k in numbers]
        return other

    def _describe(self, groups: Groups, weights: Floats, cost: Floats, matrices: Floats | None) -> None:
        """Build the table. Without ``matrices`` the covariances come from the samples."""
        numbers = range(len(groups.labels))
        parts = [Part(groups.offsets[k], groups.offsets[k + 1]) for k in numbers]
        if matrices is None:
            matrices, sketches = no_matrices(), sketch_matrices([groups.block(k) for k in numbers])
            parts[: len(sketches)] = [parts[k]._replace(sketch=k) for k in range(len(sketches))]
        else:
            sketches = no_matrices(np.int16)
            parts = [parts[k]._replace(matrix=k) for k in numbers]
        self.table = ScoreTable(
            np.tile(np.array([0, len(parts)], np.int64), (len(groups.names), 1)),
            *term_records(weights, groups.worth - 1, [[part] for part in parts]),
            variances=groups.variances,
            columns=groups.columns,
            matrices=matrices,
            sketches=sketches,
            cost=capped(cost),
        )
        self.nodes, self.labels, self.strict = groups.names, groups.labels, groups.strict
        self.means, self.scales = groups.means, groups.scales
        self.places = [in_group(label) for label in groups.labels]


class JointBIC(GroupScore):
    """The score of jointGES (Wang, Segarra and Uhler, 2020, equation 8).

    A node with parents S scores the sum over groups of ``-n_k / 2 * log(RSS_k / n_k)``, less
    ``penalty * len(S)``. Each group is centred.

    Parameters
    ----------
    X : DataFrame, array, AnnData, or a mapping from group label to one of those
    y : array-like, optional
        A group label for each row. Without it there is one group.
    penalty : float or str
        Log-likelihood units for each edge of the union, the scale of pcalg's lambda; or a rule's name.
    max_parents : int, optional
        The paper's d. By default half of the smallest group's degrees of freedom, and at most 100.
    missing : {"error", "drop"}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> round(JointBIC(X, y, penalty=10.0).local_score("flavanoids", ["total_phenols"]), 2)
    193.62
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        penalty: float | str = "auto",
        max_parents: int | None = None,
        missing: str = "error",
    ) -> None:
        groups = check_groups(X, y, missing)
        cost = joint_cost(penalty, max_parents, groups.worth, len(groups.names))
        self._describe(groups, groups.worth / 2, cost, groups.correlations)

    @classmethod
    def from_covariances(
        cls,
        covariances: Any,
        sizes: Mapping[Hashable, int] | Sequence[int] | int,
        penalty: float | str = "auto",
        max_parents: int | None = None,
    ) -> Self:
        """The score from covariance or correlation matrices and sample sizes alone.

        Parameters
        ----------
        covariances : matrix, or a mapping or list of matrices
            One for each group. DataFrames are aligned by name. The divisor does not change the graph.
        sizes : int, or a mapping or list of int
            The rows behind each matrix.
        """
        groups, correlations = check_covariances(covariances, sizes)
        score = cls.__new__(cls)
        cost = joint_cost(penalty, max_parents, groups.worth, len(groups.names))
        score._describe(groups, groups.worth / 2, cost, correlations)
        return score


def joint_cost(penalty: float | str, max_parents: int | None, sizes: Indices, n_variables: int) -> Floats:
    """The cost of each number of parents, up to the cap, for groups of these sizes."""
    return edge_costs(penalty, sizes, n_variables, parent_cap(max_parents, int(sizes.min()) - 1, n_variables))
