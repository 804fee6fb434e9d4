"""The paper's Table 1: joint estimation beside separate GES and PC, under one stability protocol."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pcalg_joint.analysis.refits import Refits
from pcalg_joint.analysis.stability import (
    FRACTION,
    MULTIPLIERS,
    THRESHOLD,
    Path,
    Stability,
    count_edges,
)
from pcalg_joint.analysis.workers import Workers
from pcalg_joint.data.groups import Groups, mean_products
from pcalg_joint.data.subsamples import Subsamples
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.pipeline.run import estimate
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.rsession.session import run, start
from pcalg_joint.scores.joint import JointBIC
from pcalg_joint.search.api import ges
from pcalg_joint.settings import check_share, check_whole, seed_from

MOST_HUBS = 5

_PC = """function(correlation, n, alpha) {
  fit <- pc(list(C = correlation, n = n), gaussCItest, alpha, p = nrow(correlation))
  as(fit@graph, "matrix")
}"""


def compare_methods(
    X: Any,
    y: Any = None,
    *,
    subject: Any = None,
    library_size: Any = None,
    covariates: Any = None,
    n_subsamples: int = 100,
    alpha: float = 0.01,
    n_jobs: int | None = None,
    scheduler: Any = None,
    random_state: int | None = 0,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Count the stable edges of the paper's jointGES, of GES in each group, and of pcalg's PC. Needs R.

    All three see the same subsamples, and both searches run at 2, 3, 4 and 5 times log p. With more than two
    groups, jointGES's penalties rise in step with what a false edge gains.

    Parameters
    ----------
    X, y, subject, library_size, covariates, n_subsamples, n_jobs, scheduler, random_state, progress
        As for `stability_selection`. As in the paper, no hidden factors are taken out.
    alpha : float
        The level of PC's tests.

    Returns
    -------
    DataFrame
        method; ``edges_<label>`` for each group; shared, the pairs adjacent in every group; and hubs, the
        nodes above the lowest degree in the union that leaves at most five.
    """
    check_share("alpha", alpha)
    check_whole("n_subsamples", n_subsamples, 1)
    facts = {"subject": subject, "library_size": library_size, "covariates": covariates}
    # The published form runs no stage that the caller did not ask for by giving one of these.
    published = JointGES(1.0, refine=False, lasso="cv", counts=library_size is not None)
    prepared, seed = published.prepared(X, y, **facts), seed_from(random_state)
    groups = prepared.groups
    start()
    penalty = 2 * np.log(len(groups.names))
    # A false edge gains more with each group. This is as hard to pass as 2 log p is in the paper's two.
    joint_penalty = chdtri(max(len(groups.labels), 2), np.exp(-penalty)) / 2
    subsamples, workers = Subsamples(prepared.readings, FRACTION, seed), Workers(n_jobs, scheduler, progress)

    def selected(path: Path, n_steps: int, labels: tuple[Hashable, ...]) -> Stability:
        tally = count_edges(path, n_steps, subsamples, int(n_subsamples), workers)
        return Stability(tally, groups.names, labels, groups.column_ranks, MULTIPLIERS[:n_steps], THRESHOLD)

    prepared = prepared.on(groups, penalty=joint_penalty)
    union = selected(Refits.of(prepared, MULTIPLIERS, False), len(MULTIPLIERS), ()).graph
    rows = [_row("JointGES", union, estimate(prepared, union=union).graphs)]
    for method, fit, path in (("GES", _ges, [penalty * m for m in MULTIPLIERS]), ("PC", _pc, [alpha])):
        graphs = selected(partial(_each_alone, fit, path), len(path), groups.labels).graphs
        rows.append(_row(method, _union(graphs.values()), graphs))
    return pd.DataFrame(rows)


def _each_alone(fit: Any, settings: list[float], readings: Groups) -> list[list[Graph]]:
    groups = remove_noise(readings, False)
    path = [[fit(groups, group, setting) for group in range(len(groups.labels))] for setting in settings]
    return [[_union(graphs), *graphs] for graphs in path]


def _ges(groups: Groups, group: int, penalty: float) -> Graph:
    return ges(JointBIC(groups.take_groups([group]), penalty=penalty), "builtin", progress=False)


def _pc(groups: Groups, group: int, alpha: float) -> Graph:
    # PC's directions depend on the order of the columns, so it gets the canonical one.
    order = np.argsort(groups.column_ranks)
    correlation = mean_products(groups.block(group)[order])
    np.fill_diagonal(correlation, 1)
    return Graph.from_indices(
        groups.names, order[np.argwhere(run(_PC, correlation, groups.worth[group], alpha))]
    )


def _union(graphs: Iterable[Graph]) -> Graph:
    graphs = list(graphs)
    return Graph.from_indices(graphs[0].nodes, np.concatenate([graph.ordered_pairs() for graph in graphs]))


def _row(method: str, union: Graph, graphs: Mapping[Hashable, Graph]) -> dict[str, Any]:
    skeletons = [set(map(frozenset, graph.ordered_pairs().tolist())) for graph in graphs.values()]
    degree = union.degree()
    cut_off = degree.nlargest(MOST_HUBS + 1).min() if len(degree) > MOST_HUBS else 0
    hubs = sorted((-count, str(node)) for node, count in degree[degree > cut_off].items())
    return {
        "method": method,
        **{f"edges_{label}": graph.n_edges for label, graph in graphs.items()},
        "shared": len(set.intersection(*skeletons)),
        "hubs": ", ".join(name for _, name in hubs),
    }
