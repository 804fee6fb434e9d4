"""Stability selection: the edges that most subsamples agree on."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from pcalg_joint.analysis.refits import Refits
from pcalg_joint.analysis.tally import EVENTS, Tally, events
from pcalg_joint.analysis.workers import Workers
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import within_memory
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.base import NetworkEstimator, SearchEstimator
from pcalg_joint.estimators.gies import GIES
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.run import estimate
from pcalg_joint.progress import whole_fit
from pcalg_joint.settings import check_number, check_share, check_whole
from pcalg_joint.stored import UpgradedWhenUnpickled
from pcalg_joint.threads import using_threads

# The paper's protocol.
FRACTION = 0.9
MULTIPLIERS = (1.0, 1.5, 2.0, 2.5)
THRESHOLD = 0.6

# From a subsample to each step's graphs: the union, then each group's.
Path = Callable[[Groups], list[list[Graph]]]


@dataclass(frozen=True, eq=False, repr=False)
class Stability(UpgradedWhenUnpickled):
    """How often each edge was found. `stability_selection` makes one.

    Every method takes a group's label, or None for the union.

    Attributes
    ----------
    graph : Graph
        The union's ordered pairs that were found more often than ``threshold``. An edge kept both ways is
        undirected. As a vote among graphs it may have cycles.
    graphs : dict of Graph
        The same for each group; empty for GIES, and without ``by_group``.
    model : estimator or None
        The groups' networks and weights, fitted to all rows on the edges of ``graph``. None for JESC.
    threshold : float
    multipliers : tuple of float
    n_subsamples : int
    """

    newer_field = "tally"

    tally: Tally
    nodes: tuple[Hashable, ...]
    # The groups that were counted, and the ranks that settle ties among the nodes.
    labels: tuple[Hashable, ...]
    ranks: Indices
    multipliers: tuple[float, ...]
    threshold: float
    model: SearchEstimator | None = None

    @property
    def n_subsamples(self) -> int:
        return self.tally.n_subsamples

    @cached_property
    def graph(self) -> Graph:
        return self._kept(None)

    @cached_property
    def graphs(self) -> dict[Hashable, Graph]:
        return {label: self._kept(label) for label in self.labels}

    def frequencies(self, group: Hashable | None = None) -> pd.DataFrame:
        """The share of the subsamples that found each pair, at any penalty of the path.

        Returns
        -------
        DataFrame
            source, target; adjacency; forward (source to target, the commoner way) and backward, both of
            which count an undirected edge; undirected; and kept. The most frequent come first.
        """
        pairs, shares = self._shares(group)
        table = self._ends(pairs) | dict(zip(EVENTS, shares.T, strict=False))
        return pd.DataFrame(table | {"kept": table["forward"] > self.threshold})

    def paths(self, group: Hashable | None = None) -> pd.DataFrame:
        """The share of the subsamples at each penalty: source, target, multiplier and adjacency."""
        pairs, shares = self._shares(group)
        table = self._ends(np.repeat(pairs, len(self.multipliers), axis=0))
        table["multiplier"] = np.tile(self.multipliers, len(pairs))
        return pd.DataFrame(table | {"adjacency": shares[:, len(EVENTS) :].ravel()})

    def hubs(self, group: Hashable | None = None) -> pd.DataFrame:
        """Every node and its degree in the kept graph, highest first. Ties go to the steadier edges."""
        pairs, shares = self._shares(group)
        kept = shares[:, EVENTS.index("forward")] > self.threshold
        ends, steadiness = pairs[kept].ravel(), shares[kept, len(EVENTS) :].sum(axis=1).repeat(2)
        degree, support = (np.bincount(ends, weights, len(self.nodes)) for weights in (None, steadiness))
        order = np.lexsort((self.ranks, -support.round(9), -degree))
        return pd.DataFrame({"node": name_index(self.nodes)[order], "degree": degree[order]})

    def __repr__(self) -> str:
        kept = f"{self.graph.n_edges} edges kept above {self.threshold:g}"
        return f"Stability({self.n_subsamples} subsamples, {kept})"

    def _shares(self, group: Hashable | None) -> tuple[Indices, Floats]:
        if group is not None and not self.labels:
            raise InputError(
                "Only the union was counted. Groups are, for JointGES and JESC with by_group=True."
            )
        pairs, shares = self.tally.shares(0 if group is None else 1 + NameIndex(self.labels, "group")[group])
        ways = slice(EVENTS.index("forward"), EVENTS.index("backward") + 1)
        forward, backward = shares[:, ways].T
        turned = np.where(forward == backward, np.greater(*self.ranks[pairs].T), backward > forward)
        pairs[turned], shares[turned, ways] = pairs[turned, ::-1], shares[turned, ways][:, ::-1]
        order = np.lexsort([*self.ranks[pairs].T, *-shares.T[::-1]])
        return pairs[order], shares[order]

    def _kept(self, group: Hashable | None) -> Graph:
        pairs, shares = self._shares(group)
        forward, backward = (shares[:, EVENTS.index(way)] > self.threshold for way in ("forward", "backward"))
        return Graph.from_indices(self.nodes, pairs[forward & ~backward], pairs[backward])

    def _ends(self, pairs: Indices) -> dict[str, Any]:
        names = name_index(self.nodes)
        return {"source": names[pairs[:, 0]], "target": names[pairs[:, 1]]}


@within_memory()
def stability_selection(
    estimator: NetworkEstimator,
    X: Any,
    y: Any = None,
    *,
    subject: Any = None,
    library_size: Any = None,
    covariates: Any = None,
    n_subsamples: int = 100,
    fraction: float = FRACTION,
    multipliers: Sequence[float] = MULTIPLIERS,
    threshold: float = THRESHOLD,
    by_group: bool = True,
    n_jobs: int | None = None,
    scheduler: Any = None,
    random_state: int | None = 0,
    progress: bool | None = None,
) -> Stability:
    """Fit many subsamples along a path of penalties, and count the edges.

    The defaults are the protocol of Wang, Segarra and Uhler (2020, section 6.3).

    Parameters
    ----------
    estimator : JointGES, GIES or JESC
        The settings to fit with. It is left as it is.
    X, y, subject, library_size, covariates
        As for the estimator's ``fit``. The data are prepared once, and a subsample keeps a subject whole.
    n_subsamples : int
    fraction : float
        The share of each group's rows in a subsample, drawn without replacement.
    multipliers : sequence of float
        The path, in multiples of the estimator's penalty. JESC has none, and is fitted once a subsample.
    threshold : float
        An ordered pair is kept if more than this share of the subsamples find it at some penalty.
    by_group : bool
        Count each group's edges too. Without it, a published form runs the search alone, as the paper does.
    n_jobs : int, optional
        joblib's number of workers; -1 for every core. It never changes the result.
    scheduler : str or distributed.Client, optional
        A Dask cluster to run on instead.
    random_state : int or None
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from pcalg_joint import JointGES
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> stability_selection(JointGES(), X, y, n_subsamples=20).hubs().shape
    (13, 2)
    """
    if not isinstance(estimator, NetworkEstimator):
        raise InputError(f"estimator must be a JointGES(), GIES(targets) or JESC(), not {estimator!r}.")
    check_whole("n_subsamples", n_subsamples, 1)
    check_share("fraction", fraction)
    check_share("threshold", threshold)
    multipliers, workers = _path(multipliers, estimator), Workers(n_jobs, scheduler, progress)
    with using_threads(estimator.get_params()["n_jobs"]):
        prepared = estimator.prepared(X, y, subject=subject, library_size=library_size, covariates=covariates)
        groups, subsamples = prepared.groups, Subsamples(prepared.readings, fraction, random_state)
        labels = groups.labels if by_group and not isinstance(estimator, GIES) else ()
        with whole_fit(prepared.plan.time_limit, progress):
            refits = Refits.of(prepared, multipliers, bool(labels))
        tally = count_edges(refits, len(multipliers), subsamples, int(n_subsamples), workers)
        selection = Stability(tally, groups.names, labels, groups.column_ranks, multipliers, threshold)
        if not isinstance(estimator, SearchEstimator):
            return selection
        return replace(
            selection,
            model=clone(estimator).with_result(estimate(prepared.on(groups), union=selection.graph)),
        )


def count_edges(
    path: Path, n_steps: int, subsamples: Subsamples, n_subsamples: int, workers: Workers
) -> Tally:
    """Run a path on every subsample."""
    found = workers.run(_subsample_events, (path, subsamples), n_subsamples, "Fitting subsamples")
    with closing(found):
        return Tally(found, subsamples.n_variables, n_steps)


def _subsample_events(job: tuple[Path, Subsamples], number: int) -> Indices:
    path, subsamples = job
    return events(path(subsamples.draw(number)))


def _path(multipliers: Any, estimator: NetworkEstimator) -> tuple[float, ...]:
    values = np.atleast_1d(np.array(multipliers, dtype=object)).tolist()
    for value in values or [multipliers]:
        check_number("multipliers", value, "one or more numbers above 0", lambda number: number > 0)
    path = tuple(sorted(set(map(float, values))))
    if isinstance(estimator, SearchEstimator):
        return path
    if path not in (MULTIPLIERS, (1.0,)):
        raise InputError(f"{type(estimator).__name__} has no penalty to multiply: leave multipliers out.")
    return (1.0,)
