"""What all of our scores share, and what a user's own score must offer."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from pcalg_joint.data.dependence import dependent_columns_error, dependent_sets
from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import member_dag
from pcalg_joint.least_squares import MomentFit, fit_moments
from pcalg_joint.lookup import NameIndex, as_list
from pcalg_joint.scores.covariance import fill_covariance_matrices
from pcalg_joint.scores.kernel import score_with_each
from pcalg_joint.scores.table import ScoreTable, Workspace, workspace
from pcalg_joint.settings import check_whole

_MOST_PARENTS_BY_DEFAULT = 100
# Fewer degrees of freedom would leave no room for a node's usual parents.
_LEAST_FREEDOM = 5


class Score(Protocol):
    """A decomposable, score-equivalent score; larger is better. It may also have ``targets``."""

    @property
    def nodes(self) -> Sequence[Hashable]: ...

    def local_score(self, node: int, parents: Sequence[int]) -> float:
        """The score of a node with the given parents, all as positions in ``nodes``."""


class LocalFit(NamedTuple):
    """A node's least-squares regression in the user's units, with one row for each of its terms."""

    variances: Floats
    intercepts: Floats
    coefficients: Floats


class GaussianScore:
    """A score that the compiled kernel reads from a table.

    Attributes
    ----------
    nodes : tuple
        The variables' names. Methods take a node by name if it is a string, and by position otherwise.
    targets : tuple of tuple of int
        The distinct sets of intervention targets, by position.
    table : ScoreTable
    means, scales : ndarray of shape (terms, p)
        What turns each term's variables back into the user's units.
    places : sequence of str
        Where each term's rows come from, for messages.
    strict : bool
        Whether an exact fit is an error.
    """

    nodes: tuple[Hashable, ...]
    targets: tuple[tuple[int, ...], ...] = ((),)
    table: ScoreTable
    means: Floats
    scales: Floats
    places: Sequence[str]
    strict: bool = True

    @property
    def max_parents(self) -> int:
        return len(self.table.cost) - 2

    def with_cost(self, cost: Floats) -> Self:
        """The same score with another cost for 0, 1, 2, ... parents; more than those are ruled out."""
        other = copy.copy(self)
        other.table = self.table._replace(cost=capped(cost))
        return other

    def with_rows_counted(self, times: float | Floats) -> Self:
        """The same score for the prior on sharing, with that many times the degrees of freedom."""
        other, terms = copy.copy(self), self.table.terms.copy()
        least = np.minimum(terms["freedom"], _LEAST_FREEDOM)
        terms["freedom"] = np.maximum(np.rint(times * terms["freedom"]), least)
        other.table = self.table._replace(terms=terms)
        return other

    def local_score(self, node: Any, parents: Iterable[Any] = ()) -> float:
        """The score of one node with the given parents, in log-likelihood units."""
        return self._score_with_each(*self._family(node, parents), np.empty(0, np.int64))[0]

    def added_scores(self, node: Any, parents: Iterable[Any] = ()) -> Floats:
        """The local score with each variable added to the parents.

        The places of the node and of its parents hold the score with none added.
        """
        node, parents = self._family(node, parents)
        score, scores = self._score_with_each(node, parents, np.arange(len(self.nodes)))
        scores += score
        scores[parents] = scores[node] = score
        return scores

    def graph_score(self, graph: Graph) -> float:
        """The score of a DAG, or of any DAG in a class."""
        position = NameIndex(self.nodes, "node").several(graph.nodes)
        families = enumerate(member_dag(graph).parent_sets())
        return sum(self.local_score(position[j], [position[i] for i in parents]) for j, parents in families)

    def local_fit(self, node: Any, parents: Iterable[Any] = ()) -> LocalFit:
        """Regress a node on its parents in each of its terms: in each group, or once over pooled rows."""
        node, parents = self._family(node, parents)
        first, last = self.table.node_terms[node]
        fit = fit_moments(self.covariance_matrices(first, last, np.append(parents, node)))
        means, scales = self.means[first:last], self.scales[first:last]
        coefficients = fit.weights * scales[:, [node]] / scales[:, parents]
        return LocalFit(
            variances=fit.unexplained * scales[:, node] ** 2,
            intercepts=means[:, node] - (coefficients * means[:, parents]).sum(axis=1),
            coefficients=coefficients,
        )

    def fit_families(self, families: Indices) -> tuple[MomentFit, Floats]:
        """Regress each row's last variable on the others, in its first term. Also gives their scales."""
        terms = self.table.node_terms[families[:, -1], 0]
        return fit_moments(self._moments(terms, families)), self.scales[terms[:, None], families]

    def covariance_matrices(self, first_term: int, last_term: int, variables: Indices) -> Floats:
        """The covariance matrix of some variables in a range of terms, on the table's scale."""
        return self._moments(
            np.arange(first_term, last_term), np.tile(variables, (last_term - first_term, 1))
        )

    def _moments(self, terms: Indices, variables: Indices) -> Floats:
        matrices = np.empty((*variables.shape, variables.shape[1]))
        fill_covariance_matrices(self.table, terms, np.ascontiguousarray(variables, np.int64), matrices)
        return matrices

    def check_no_exact_fit(self, work: Workspace) -> None:
        """Raise DependentColumnsError if the kernel met an exact fit while it used this workspace."""
        count, term = work.exact_fit[:2]
        if count and self.strict:
            variables = np.sort(work.exact_fit[2 : 2 + count])
            matrix = self.covariance_matrices(term, term + 1, variables)[0]
            scale = np.sqrt(matrix.diagonal())
            sets = [variables[found] for found in dependent_sets(matrix / np.outer(scale, scale))] or [
                variables
            ]
            raise dependent_columns_error(
                [[self.nodes[j] for j in found] for found in sets], self.places[term]
            )

    def _score_with_each(self, node: int, parents: Indices, candidates: Indices) -> tuple[float, Floats]:
        gains, work = np.empty(len(candidates)), workspace(self.table)
        score = score_with_each(self.table, node, parents, candidates, gains, work)
        self.check_no_exact_fit(work)
        terms = slice(*self.table.node_terms[node])
        scales = self.scales[terms, node]
        log_scales = np.log(scales, out=np.zeros(len(scales)), where=scales > 0)
        return score - 2 * float(self.table.terms["weight"][terms] @ log_scales), gains

    def _family(self, node: Any, parents: Iterable[Any]) -> tuple[int, Indices]:
        family = [node, *as_list(parents)]
        if any(isinstance(member, str) for member in family):
            family = NameIndex(self.nodes, "node").several(family)
        if len(set(family)) < len(family) or min(family) < 0 or max(family) >= len(self.nodes):
            raise InputError(
                f"A node and its parents must be distinct positions below {len(self.nodes)}; got {family}."
            )
        return int(family[0]), np.array(family[1:], np.int64)


def is_compiled(score: Score) -> bool:
    """Whether the kernel computes this score. A subclass with its own `local_score` is a user's score."""
    return getattr(score.local_score, "__func__", None) is GaussianScore.local_score


def capped(cost: Floats) -> Floats:
    """A table's cost: the cap on parents is an infinite cost, the same at every node."""
    return np.append(np.asarray(cost, np.float64), np.inf)


def parent_cap(max_parents: float | None, freedom: int, n_variables: int) -> int:
    """The most parents that a node may have, given the smallest term's degrees of freedom.

    By default half of those are left to the residual, since a nearly saturated fit rewards any parent.
    """
    if max_parents is None:
        return min(n_variables - 1, max(freedom // 2, 1), _MOST_PARENTS_BY_DEFAULT)
    check_whole("max_parents", max_parents, 0)
    return int(min(n_variables - 1, freedom - 1, max_parents))
