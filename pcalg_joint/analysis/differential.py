"""Which edges have weights that differ between the groups."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from sklearn.base import clone

from pcalg_joint.analysis import selective
from pcalg_joint.analysis.readings import Readings, largest_by_edge
from pcalg_joint.analysis.regressions import regress
from pcalg_joint.analysis.subsamples import Subsamples
from pcalg_joint.analysis.workers import Workers
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import check_memory
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.run import estimate
from pcalg_joint.settings import check_share, check_whole

# Subsamples this large keep weak edges, yet vary enough to undo directions that rest on little.
SUBSAMPLE_FRACTION = 0.7
# An edge's p-value is at least this quantile of its p-values in the subsamples' classes.
DOUBT_QUANTILE = 0.9


class GroupComparison:
    """The groups' edge weights side by side. `compare_groups` makes one.

    Weights are least-squares estimates in the data's units, on the parents in ``model.dag_``.

    Attributes
    ----------
    edges : DataFrame
        The table that `differential_edges` returns.
    weights : DataFrame
        A row for each edge and group: source, target, group, weight, low, high and status.
    model : JointGES
        The fit to all of the data.
    """

    def __init__(
        self,
        model: JointGES,
        groups: Groups,
        classes: list[Graph],
        fdr: float,
        confidence: float,
        negligible: float,
    ) -> None:
        self.model, self._labels, self._confidence = model, groups.labels, confidence
        readings = Readings(groups, model.dag_, [model.graph_, *classes])
        estimates = regress(readings.families).of_arcs(readings.arcs)
        arcs = readings.families.arcs[readings.arcs]
        spare = selective.spare_evidence(estimates, _penalties(model, groups, arcs))
        p_of_reading = selective.equality_p_values(estimates, spare)
        by_class = np.where(readings.untestable, 1.0, readings.largest_by_class(p_of_reading))
        p_values = np.maximum(by_class[0], _upper_quantile(by_class[1:]))

        # The DAG's own readings come first, one for each edge, and stay so.
        plausible = np.flatnonzero(p_of_reading <= p_values[readings.edge])
        self._estimates, self._spare = estimates.of_arcs(plausible), spare[plausible]
        self._edge, self._own = readings.edge[plausible], np.arange(len(p_values))
        self._untestable = readings.untestable[0]
        names = name_index(groups.names)
        self._ends = {"source": names[readings.edges[:, 0]], "target": names[readings.edges[:, 1]]}
        # Errors in the last digits must not settle ties.
        log_p = np.log(p_values + np.finfo(float).tiny)
        self._order = np.lexsort([*groups.column_ranks[readings.edges].T, log_p.round(6)])

        spread = np.sqrt(np.average(groups.scales**2, axis=0, weights=groups.sizes))
        margins = negligible * spread[arcs[plausible, 1]] / spread[arcs[plausible, 0]]
        by_group = self._weights_by_group(margins[self._own])
        q_values = false_discovery_control(p_values)
        directed = set(map(tuple, model.graph_.arcs.tolist()))
        summary = {
            "directed": np.array([(a, b) in directed for a, b in readings.edges.tolist()], bool),
            "p_value": p_values,
            "q_value": q_values,
            "verdict": np.select(
                [q_values <= fdr, self._alike(margins)], ["differs", "same"], "undetermined"
            ),
            "frequency": (by_class[1:] >= 0).mean(axis=0),
        }
        for group, label in enumerate(groups.labels):
            summary |= {f"{name}_{label}": values[group] for name, values in by_group.items()}
        self.edges = pd.DataFrame(self._ends | summary).take(self._order).reset_index(drop=True)
        self.weights = self._long_table({"group": np.arange(len(groups.labels))}, by_group)

    def contrasts(self, reference: Hashable | None = None) -> pd.DataFrame:
        """Compare every two groups, or each group with ``reference``.

        Returns
        -------
        DataFrame
            source, target, group, versus; difference (the weight in ``group`` less that in ``versus``) with
            its interval low to high; p_value; and q_value, which is over the whole table.
        """
        numbers = np.arange(len(self._labels))
        if reference is None:
            rounds = [(numbers[versus + 1 :], versus) for versus in range(len(numbers) - 1)]
        else:
            versus = NameIndex(self._labels, "group")[reference]
            rounds = [(np.delete(numbers, versus), versus)]
        n_rows = len(self._own) * sum(len(others) for others, _ in rounds)
        check_memory(200.0 * n_rows, f"A table of {n_rows:,} contrasts", "Name a reference group.")
        parts = [self._contrast(others, versus) for others, versus in rounds]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        table = self._long_table({name: columns.pop(name) for name in ("group", "versus")}, columns)
        return table.assign(q_value=false_discovery_control(table["p_value"]))

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {word}" for word, count in self.edges["verdict"].value_counts().items())
        return f"GroupComparison({len(self._labels)} groups; edges: {counts or 'none'})"

    def _contrast(self, groups: Indices, versus: int) -> dict[str, Any]:
        differences = selective.differences(self._estimates, self._spare, groups, versus)
        own = selective.Statistic(*(part[:, self._own] for part in differences))
        low, high = own.intervals(self._confidence)
        p_values = largest_by_edge(differences.p_values(), self._edge, len(self._own))
        return {
            "group": groups,
            "versus": np.full(len(groups), versus),
            "difference": own.value,
            "low": low,
            "high": high,
            "p_value": np.where(self._untestable, 1.0, p_values),
        }

    def _weights_by_group(self, margins: Floats) -> dict[str, Any]:
        weights = selective.weights(self._estimates.of_arcs(self._own), self._spare[self._own])
        low, high = weights.intervals(self._confidence)
        present, absent = (low > 0) | (high < 0), np.maximum(-low, high) < margins
        status = np.select([present, absent], ["present", "absent"], "undetermined")
        return {"weight": weights.value, "low": low, "high": high, "status": status}

    def _alike(self, margins: Floats) -> Any:
        """Whether, in every plausible reading, the interval of every difference is within the margin."""
        alike = ~self._untestable
        for versus in range(len(self._labels) - 1):
            left = np.flatnonzero(alike[self._edge])
            others = np.arange(versus + 1, len(self._labels))
            differences = selective.differences(
                self._estimates.of_arcs(left), self._spare[left], others, versus
            )
            low, high = differences.intervals(self._confidence)
            alike[self._edge[left[~(np.maximum(-low, high) < margins[left]).all(axis=0)]]] = False
        return alike

    def _long_table(self, groups: dict[str, Indices], columns: dict[str, Any]) -> pd.DataFrame:
        """Unroll arrays of groups by edges, edge after edge."""
        labels = name_index(self._labels)
        edges = np.repeat(self._order, len(groups["group"]))
        return pd.DataFrame(
            {name: ends[edges] for name, ends in self._ends.items()}
            | {name: labels[np.tile(numbers, len(self._order))] for name, numbers in groups.items()}
            | {name: values.T[self._order].ravel() for name, values in columns.items()}
        )


def compare_groups(
    estimator: JointGES,
    X: Any,
    y: Any = None,
    *,
    fdr: float = 0.05,
    confidence: float = 0.95,
    negligible: float = 0.2,
    n_subsamples: int = 40,
    n_jobs: int | None = None,
    scheduler: Any = None,
    random_state: int | None = 0,
    progress: bool | None = None,
    **facts: Any,
) -> GroupComparison:
    """Fit the networks, and compare every edge's weight between the groups.

    Parameters
    ----------
    estimator : JointGES
        The settings to fit with. It is left as it is.
    X, y
        As for `JointGES`, with two groups or more.
    fdr : float
        The false discovery rate at which an edge's verdict is "differs".
    confidence : float
        The level of the intervals.
    negligible : float
        A weight is "absent", and weights are the "same", when the intervals rule out a weight or a
        difference this large, in standard deviations of the target for one of the source.
    n_subsamples : int
        How often the search is repeated, to find the other classes that the data allow.
    n_jobs, scheduler, random_state, progress
        As for `stability_selection`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> list(compare_groups(JointGES(), X, y).contrasts(reference=0))
    ['source', 'target', 'group', 'versus', 'difference', 'low', 'high', 'p_value', 'q_value']
    """
    if not isinstance(estimator, JointGES):
        raise InputError(f"Edges are compared on a JointGES(), not on {type(estimator).__name__}.")
    for name, share in {"fdr": fdr, "confidence": confidence, "negligible": negligible}.items():
        check_share(name, share)
    check_whole("n_subsamples", n_subsamples, 1)
    workers = Workers(n_jobs, scheduler, progress)
    prepared = estimator.prepared(X, y, **facts)
    groups = prepared.groups
    if len(groups.labels) < 2:
        raise InputError("Comparing edges takes two groups or more. Give a group label for each row as y.")
    job = prepared.on(groups), Subsamples(groups, SUBSAMPLE_FRACTION, random_state)
    fitted = clone(estimator).with_result(estimate(prepared.on(groups)))
    classes = list(workers.run(_subsample_class, job, int(n_subsamples), "Searching subsamples"))
    return GroupComparison(fitted, groups, classes, fdr, confidence, negligible)


def differential_edges(estimator: JointGES, X: Any, y: Any = None, **settings: Any) -> pd.DataFrame:
    """Test every edge for weights that differ between the groups.

    The arguments are those of `compare_groups`, which also gives pairwise contrasts.

    Returns
    -------
    DataFrame
        A row for each edge of the union, smallest p-value first: source, target, directed; p_value and
        q_value, for equal weights in all groups; verdict ("differs", "same" or "undetermined"); frequency
        in the subsamples. Then for each group ``weight_<label>``, its interval ``low_<label>`` to
        ``high_<label>``, and ``status_<label>`` ("present", "absent" or "undetermined"). A group too small
        for an edge's regression stays out of its test: its weight is NaN, and its status "undetermined".
    """
    return compare_groups(estimator, X, y, **settings).edges


def _subsample_class(job: tuple[Prepared, Subsamples], number: int) -> Graph:
    prepared, subsamples = job
    return estimate(prepared.on(subsamples.draw(number)), by_group=False).graph


def _penalties(model: JointGES, groups: Groups, arcs: Indices) -> Floats:
    """What each arc had to gain to be chosen: nothing, if it was required."""
    required = () if model.knowledge is None else model.knowledge.resolve(groups.names).required.tolist()
    given = set(map(frozenset, required))
    return np.array([0.0 if frozenset(arc) in given else model.penalty_ for arc in arcs.tolist()])


def _upper_quantile(by_class: Floats) -> Floats:
    """For each edge, over the classes that hold it."""
    n_held = (by_class >= 0).sum(axis=0)
    above = (n_held * (1 - DOUBT_QUANTILE)).round(6).astype(int)
    return np.sort(by_class, axis=0)[-1 - above, np.arange(by_class.shape[1])]
