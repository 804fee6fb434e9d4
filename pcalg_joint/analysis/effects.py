"""Total causal effects in each group, by pcalg's IDA on our graphs."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from pcalg_joint.data.checks import check_groups, in_group
from pcalg_joint.data.groups import Floats, Groups, Indices, mean_products
from pcalg_joint.data.tables import name_index, positions_by_name
from pcalg_joint.errors import InputError, LimitError
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.lookup import NameIndex
from pcalg_joint.rsession.session import run, start

# IDA tries every subset of the source's undirected edges.
MOST_UNDIRECTED = 12
_TARGETS_A_CALL = 500

# The source is node 1, its neighbourhood follows, and the variables after those have no edges.
_IDA = """function(covariance, adjacency, targets) {
  effects <- idaFast(1, targets, covariance, as(adjacency, "graphNEL"))
  apply(matrix(effects, length(targets)), 1, range)
}"""


def total_effects(
    model: NetworkEstimator, X: Any, y: Any = None, *, source: Hashable, targets: Any = None
) -> pd.DataFrame:
    """How much each target changes when the source is raised by one unit, in each group. Needs R.

    The DAGs of a group's class may disagree, so the answer is a range (Maathuis, Kalisch and Bühlmann,
    2009). It is not a confidence interval.

    Parameters
    ----------
    model : JointGES, GIES or JESC
        Fitted.
    X, y
        The data that it was fitted to, or new data from the same groups.
    source : name
    targets : name or list of names, optional
        By default every other variable.

    Returns
    -------
    DataFrame
        source, target, group; low and high, the range over the class in the data's units; and identified,
        whether those are one number. An effect is zero where no path can lead to the target, and missing
        where the source does not vary.
    """
    if not isinstance(model, NetworkEstimator):
        raise InputError(f"model must be a fitted JointGES, GIES or JESC, not {model!r}.")
    graphs = model.graphs_
    groups = check_groups(X, y, model.missing, model.get_params().get("targets"))
    column_of_node = np.argsort(positions_by_name(model.nodes_, groups.names, "the model"))
    index = NameIndex(groups.names, "variable")
    cause = index[source]
    others = np.delete(np.arange(len(groups.names)), cause)
    wanted = others if targets is None else np.array(index.several(targets), np.int64)
    if cause in wanted:
        raise InputError(f"{source!r} is the source, so it cannot be a target.")
    start()
    names, known = name_index(groups.names), NameIndex(model.labels_, "group")
    tables = []
    for group, label in enumerate(groups.labels):
        pairs = column_of_node[graphs[model.labels_[known[label]]].ordered_pairs()]
        low, high = _ranges(Graph.from_indices(groups.names, pairs), groups, group, cause)[:, wanted]
        ends = {"source": names[np.full(len(wanted), cause)], "target": names[wanted]}
        table = {"group": [label] * len(wanted), "low": low, "high": high, "identified": low == high}
        tables.append(pd.DataFrame(ends | table))
    return pd.concat(tables, ignore_index=True)


def _ranges(graph: Graph, groups: Groups, group: int, cause: int) -> Floats:
    """The least and the greatest effect on every variable, in one group."""
    size, pairs, scales = len(graph.nodes), graph.ordered_pairs().astype(np.int32), groups.scales[group]
    links = csr_array((np.ones(len(pairs)), pairs.T), (size, size))
    reached = breadth_first_order(links, cause, return_predecessors=False)[1:]
    ranges = np.zeros((2, size))
    if scales[cause] == 0:
        ranges[:, reached] = np.nan
        return ranges
    if (n_undirected := np.count_nonzero(graph.lines == cause)) > MOST_UNDIRECTED:
        raise LimitError(
            f"{graph.nodes[cause]!r} has {n_undirected} undirected edges{in_group(groups.labels[group])}; "
            f"the limit for IDA is {MOST_UNDIRECTED}. Direct some of them with Knowledge."
        )
    # IDA reads no more of the graph than the source's possible parents. A constant one confounds nothing.
    possible_parents = pairs[pairs[:, 1] == cause, 0]
    local = np.append(cause, possible_parents[scales[possible_parents] > 0])
    for first in range(0, len(reached), _TARGETS_A_CALL):
        some = reached[first : first + _TARGETS_A_CALL]
        ranges[:, some] = _ida(groups.block(group), links, local, some) * scales[some] / scales[cause]
    return ranges


def _ida(block: Floats, links: csr_array, local: Indices, targets: Indices) -> Floats:
    variables = np.append(local, np.setdiff1d(targets, local))
    adjacency = np.zeros((len(variables), len(variables)))
    adjacency[: len(local), : len(local)] = links[local][:, local].toarray()
    return run(
        _IDA, mean_products(block[variables]), adjacency, np.argmax(variables == targets[:, None], axis=1) + 1
    )
