"""Data from related linear Gaussian DAGs, with the truth beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcalg_joint.errors import InputError
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import topological_order
from pcalg_joint.settings import check_number, check_whole

Seed = int | np.random.Generator | None


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A simulated table and the models that made it.

    Attributes
    ----------
    X : DataFrame
        Samples by variables. The columns, ``X0``, ``X1``, ..., are not in causal order.
    y : ndarray
        Each row's group: ``g0``, ``g1``, ...
    labels : tuple of str
        The groups, in the order of the rows of `coefficients` and `variances`.
    arcs : ndarray of shape (n_edges, 2)
        The union DAG, as source and target positions.
    coefficients : ndarray of shape (n_groups, n_edges)
        Each arc's weight in each group; zero where the group lacks it.
    variances : ndarray of shape (n_groups, n_variables)
        The noise variances.
    order : list of str
        A causal order that holds in every group.
    targets : dict
        The variables that each group's intervention sets; empty lists without interventions.
    """

    X: pd.DataFrame
    y: np.ndarray
    labels: tuple[str, ...]
    arcs: np.ndarray
    coefficients: np.ndarray
    variances: np.ndarray
    order: list[str]
    targets: dict[str, list[str]]

    @cached_property
    def dag(self) -> Graph:
        """The union of the groups' DAGs."""
        return self._dag_of(self.arcs)

    @cached_property
    def graph(self) -> Graph:
        """The union's equivalence class, under the interventions if there are any."""
        targets = [self.X.columns.get_indexer(pd.Index(names)).tolist() for names in self.targets.values()]
        return essential_graph(self.dag, targets=targets)

    @cached_property
    def dags(self) -> dict[str, Graph]:
        """Each group's DAG."""
        rows = zip(self.labels, self.coefficients, strict=True)
        return {label: self._dag_of(self.arcs[row != 0]) for label, row in rows}

    @cached_property
    def graphs(self) -> dict[str, Graph]:
        """Each group's equivalence class."""
        return {label: essential_graph(dag) for label, dag in self.dags.items()}

    def weights(self, label: str) -> pd.DataFrame:
        """One group's weights as a square table, [source, target]."""
        matrix = np.zeros((len(self.order), len(self.order)))
        matrix[tuple(self.arcs.T)] = self.coefficients[self.labels.index(label)]
        return pd.DataFrame(matrix, index=self.X.columns, columns=self.X.columns)

    def _dag_of(self, arcs: np.ndarray) -> Graph:
        return Graph.from_indices(tuple(self.X.columns), arcs)


def simulate_groups(
    n_variables: int,
    sizes: Sequence[int],
    *,
    core_edges: float | None = None,
    private_edges: int = 0,
    random_state: Seed = None,
) -> Simulation:
    """Related DAGs as in section 6.1 of the jointGES paper.

    Weights are drawn afresh in each group from ±U(0.1, 1), and noise variances from U(1, 2.25).

    Parameters
    ----------
    n_variables : int
    sizes : sequence of int
        The rows of each group.
    core_edges : float, optional
        The expected size of the Erdős-Rényi graph that all groups share; by default `n_variables`.
    private_edges : int, default 0
        Further edges, each given to one group at random.
    random_state : int or Generator, optional

    Examples
    --------
    >>> simulate_groups(10, [50, 30], private_edges=3, random_state=0).X.shape
    (80, 10)
    """
    rng = np.random.default_rng(random_state)
    _check_shape(n_variables, sizes)
    check_whole("private_edges", private_edges, 0)
    n_core, n_private = erdos_renyi_size(n_variables, core_edges, rng), int(private_edges)
    arcs = random_arcs(n_variables, n_core + n_private, rng)
    present = with_private_edges(len(sizes), n_core, n_private, rng)
    return sample(n_variables, sizes, arcs, present * random_weights(present.shape, rng), random_state=rng)


def simulate_interventions(
    n_variables: int,
    sizes: Sequence[int],
    targets: Sequence[Sequence[int]],
    *,
    n_edges: float | None = None,
    shift: float = 2.0,
    random_state: Seed = None,
) -> Simulation:
    """One DAG under hard interventions: a target loses its parents and is drawn from N(`shift`, 1).

    Parameters
    ----------
    n_variables : int
    sizes : sequence of int
        The rows of each condition.
    targets : sequence of sequences of int
        The column positions that each condition sets; empty for a control.
    n_edges : float, optional
        The expected number of edges; by default `n_variables`.
    shift : float, default 2
    random_state : int or Generator, optional
        With one seed, the DAG and its parameters are the same whatever the sizes and targets.

    Examples
    --------
    >>> simulate_interventions(5, [40, 20], [[], [1, 3]], random_state=0).targets
    {'g0': [], 'g1': ['X1', 'X3']}
    """
    rng = np.random.default_rng(random_state)
    _check_shape(n_variables, sizes)
    arcs = random_arcs(n_variables, erdos_renyi_size(n_variables, n_edges, rng), rng)
    weights, variances = random_weights(len(arcs), rng), random_variances(n_variables, rng)
    return sample(
        n_variables, sizes, arcs, weights, variances, targets=targets, shift=shift, random_state=rng
    )


def sample(
    n_variables: int,
    sizes: Sequence[int],
    arcs: ArrayLike,
    coefficients: ArrayLike,
    variances: ArrayLike | None = None,
    *,
    targets: Sequence[Sequence[int]] | None = None,
    shift: float = 0.0,
    degrees_of_freedom: float | None = None,
    random_state: Seed = None,
) -> Simulation:
    """Draw rows from linear models of your own.

    Parameters
    ----------
    n_variables, sizes, targets, shift, random_state
        As in `simulate_interventions`.
    arcs : array of shape (n_edges, 2)
        The union DAG, as source and target positions.
    coefficients : array, broadcast to (n_groups, n_edges)
    variances : array, broadcast to (n_groups, n_variables), optional
        By default from U(1, 2.25), afresh in each group.
    degrees_of_freedom : float, optional
        Draw the noise from Student's t, scaled to the same variance. More than 2.
    """
    rng = np.random.default_rng(random_state)
    _check_shape(n_variables, sizes)
    arcs = np.asarray(arcs, dtype=np.int64).reshape(-1, 2)
    names = [f"X{j}" for j in range(n_variables)]
    labels = tuple(f"g{k}" for k in range(len(sizes)))
    order = np.asarray(topological_order(Graph.from_indices(names, arcs)))
    targeted = _target_mask(targets, len(sizes), n_variables)
    if variances is None:
        variances = random_variances(targeted.shape, rng)
    variances = np.where(targeted, 1.0, variances)
    coefficients = np.where(targeted[:, arcs[:, 1]], 0.0, coefficients)

    group = np.repeat(np.arange(len(sizes)), sizes)
    columns = _unit_noise((n_variables, len(group)), degrees_of_freedom, rng)
    for j, column in enumerate(columns):
        column *= np.sqrt(variances[:, j])[group]
        column += (shift * targeted[:, j])[group]
    # Taken by their targets' places in the order, arcs only ever read finished columns.
    for edge in np.argsort(np.argsort(order)[arcs[:, 1]], kind="stable"):
        source, target = arcs[edge]
        columns[target] += coefficients[group, edge] * columns[source]
    return Simulation(
        X=pd.DataFrame(columns.T, columns=names, copy=False),
        y=np.array(labels)[group],
        labels=labels,
        arcs=arcs,
        coefficients=coefficients,
        variances=variances,
        order=[names[j] for j in order],
        targets={
            label: [names[j] for j in np.flatnonzero(row)]
            for label, row in zip(labels, targeted, strict=True)
        },
    )


def erdos_renyi_size(n_variables: int, expected: float | None, rng: np.random.Generator) -> int:
    """The size of an Erdős-Rényi graph with `expected` edges on average, by default one a variable."""
    n_pairs = n_variables * (n_variables - 1) // 2
    if expected is None:
        expected = min(n_variables, n_pairs)
    _check_edge_count(expected, n_variables)
    return int(rng.binomial(n_pairs, expected / max(n_pairs, 1)))


def random_arcs(n_variables: int, n_edges: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct uniform pairs in random sequence, directed by one random order of the variables."""
    _check_edge_count(n_edges, n_variables)
    # Pairs are numbered along the rows of a triangle, so no square array is needed.
    row_starts = np.arange(n_variables).cumsum() - np.arange(n_variables)
    pairs = rng.choice(n_variables * (n_variables - 1) // 2, size=n_edges, replace=False)
    later = np.searchsorted(row_starts, pairs, side="right") - 1
    return rng.permutation(n_variables)[np.column_stack([pairs - row_starts[later], later])]


def with_private_edges(n_groups: int, n_core: int, n_private: int, rng: np.random.Generator) -> np.ndarray:
    """Which group holds which edge: all hold the first `n_core`, and one holds each of the rest."""
    private = np.arange(n_groups)[:, None] == rng.integers(n_groups, size=n_private)
    return np.hstack([np.ones((n_groups, n_core), dtype=bool), private])


def random_weights(shape: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The paper's edge weights: ±U(0.1, 1)."""
    return rng.uniform(0.1, 1.0, shape) * rng.choice([-1.0, 1.0], shape)


def random_variances(shape: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The paper's noise variances: U(1, 2.25)."""
    return rng.uniform(1.0, 2.25, shape)


def _unit_noise(shape: tuple[int, int], freedom: float | None, rng: np.random.Generator) -> np.ndarray:
    if freedom is None:
        return rng.standard_normal(shape)
    check_number("degrees_of_freedom", freedom, "a number above 2", lambda df: df > 2)
    noise = rng.standard_t(freedom, shape)
    noise *= np.sqrt(1 - 2 / freedom)
    return noise


def _target_mask(targets: Sequence[Sequence[int]] | None, n_groups: int, n_variables: int) -> np.ndarray:
    mask = np.zeros((n_groups, n_variables), dtype=bool)
    if targets is None:
        return mask
    if len(targets) != n_groups:
        raise InputError(f"There are {n_groups} sizes but {len(targets)} lists of targets.")
    for row, positions in zip(mask, targets, strict=True):
        if not all(isinstance(j, Integral) and 0 <= j < n_variables for j in positions):
            raise InputError(f"Targets must be positions from 0 to {n_variables - 1}, not {positions!r}.")
        row[list(positions)] = True
    return mask


def _check_shape(n_variables: int, sizes: Sequence[int]) -> None:
    if not isinstance(n_variables, Integral) or n_variables < 1:
        raise InputError(f"n_variables must be a positive whole number, not {n_variables!r}.")
    if np.ndim(sizes) != 1 or len(sizes) == 0 or not all(isinstance(n, Integral) and n > 0 for n in sizes):
        raise InputError(f"sizes must list a positive whole number of rows for each group, not {sizes!r}.")


def _check_edge_count(n_edges: float, n_variables: int) -> None:
    n_pairs = n_variables * (n_variables - 1) // 2
    if not 0 <= n_edges <= n_pairs:
        raise InputError(f"{n_variables} variables hold from 0 to {n_pairs} edges, not {n_edges!r}.")
