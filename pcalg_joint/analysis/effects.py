"""Total causal effects in each group, over the DAGs that its graph allows."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pcalg_joint.data.checks import in_group
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.tables import name_index, positions_by_name
from pcalg_joint.errors import InputError, LimitError
from pcalg_joint.estimators.base import NetworkEstimator
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.members import chain_components, member_dag
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.graphs.pattern import Pattern
from pcalg_joint.least_squares import fit_rows
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.settings import check_number

# Every subset of the source's undirected edges is tried.
MOST_UNDIRECTED = 12
_COLUMNS = ("low", "high", "ci_low", "ci_high")


def total_effects(
    model: NetworkEstimator,
    X: Any,
    y: Any = None,
    *,
    source: Hashable,
    targets: Any = None,
    confidence: float = 0.95,
    **facts: Any,
) -> pd.DataFrame:
    """How much each target changes when the source is raised by one unit, in each group.

    The DAGs that a group's graph allows may disagree, so the answer is a range (Maathuis, Kalisch and
    Bühlmann, 2009; under knowledge, Perković, Kalisch and Maathuis, 2017).

    Parameters
    ----------
    model : JointGES, GIES or JESC
        Fitted.
    X, y
        The data that it was fitted to, or new data from the same groups.
    source : name
    targets : name or list of names, optional
        By default every other variable.
    confidence : float
    subject, library_size, covariates
        As for ``fit``.

    Returns
    -------
    DataFrame
        source, target, group; low and high, the range over the DAGs in the data's units; identified, whether
        those are one number; and ci_low and ci_high, the range widened by sampling error. An effect is zero
        where no path leads to the target, and missing where the source does not vary. GIES's conditions are
        pooled under the control, but for those that cut a variable downstream of the source.
    """
    if not isinstance(model, NetworkEstimator):
        raise InputError(f"model must be a fitted JointGES, GIES or JESC, not {model!r}.")
    check_number("confidence", confidence, "a level between 0 and 1", lambda level: 0 < level < 1)
    index = NameIndex(model.nodes_, "variable")
    cause, names = index[source], name_index(model.nodes_)
    wanted = (
        np.delete(np.arange(len(names)), cause) if targets is None else np.array(index.several(targets), int)
    )
    if cause in wanted:
        raise InputError(f"{source!r} is the source, so it cannot be a target.")
    groups = model.prepared(X, y, **facts).groups
    groups = groups.take_variables(np.array(positions_by_name(groups.names, model.nodes_, "X")))
    tables = []
    for network, rows in _networks_and_rows(model.result_, groups, cause):
        table = pd.DataFrame(
            dict(zip(_COLUMNS, _ranges(network, rows, cause, confidence)[:, wanted], strict=True))
        )
        ends = {"source": names[np.full(len(wanted), cause)], "target": names[wanted]}
        table.insert(2, "identified", table["low"] == table["high"])
        tables.append(pd.DataFrame(ends | {"group": [*network.labels] * len(wanted)}).join(table))
    return pd.concat(tables, ignore_index=True)


def _networks_and_rows(fit: Fit, groups: Groups, cause: int) -> Iterator[tuple[Networks, Groups]]:
    """Each network that passes the source's effect on in its own way, with its rows as one group."""
    known = np.array(NameIndex(fit.labels, "group").several(groups.labels))
    is_apart = np.ones(len(known), bool)
    if fit.screen is not None:
        downstream = np.setdiff1d(fit.graph.reached_from([cause]), [cause])
        is_apart = fit.screen.equations.is_cut[np.ix_(known, downstream)].any(axis=1)
        if not is_apart.all():
            yield fit.fitted, groups.take_groups(np.flatnonzero(~is_apart)).pooled()
    for group in np.flatnonzero(is_apart).tolist():
        yield fit.network_of(known[group]), groups.take_groups([group])


def _ranges(network: Networks, rows: Groups, cause: int, confidence: float) -> Floats:
    """The `_COLUMNS` of the effect on every variable, in one group."""
    columns, scales, found = rows.columns, rows.scales[0], []
    for parents, reached in _neighbourhoods(network, cause):
        bounds, freedom = np.zeros((3, len(scales))), rows.worth[0] - 2 - len(parents)
        own = fit_rows(columns[parents], columns[cause]).residuals
        if scales[cause] == 0 or freedom < 1:
            bounds[:, reached] = np.nan
        else:
            left = fit_rows(columns[parents], columns[reached]).residuals
            effects = left @ own / (own @ own)
            errors = np.sqrt(np.square(left - effects[:, None] * own).sum(axis=1) / (freedom * (own @ own)))
            margins = stdtrit(freedom, (1 + confidence) / 2) * errors
            bounds[:, reached] = (effects + np.outer([0, -1, 1], margins)) * scales[reached] / scales[cause]
        found.append(bounds)
    least, most = np.min(found, axis=0), np.max(found, axis=0)
    return np.array([least[0], most[0], least[1], most[2]])


def _neighbourhoods(network: Networks, cause: int) -> Iterator[tuple[list[int], Indices]]:
    """Each set of parents that the source has in some DAG of the graph, and its descendants there."""
    graph, fitted = network.graph_of(0), Graph.from_indices(network.nodes, network.arcs_of(0))
    pattern = Pattern(graph.arcs.tolist(), graph.lines.tolist())
    parents, neighbours = pattern.parents[cause], sorted(pattern.neighbours[cause])
    if len(neighbours) > MOST_UNDIRECTED:
        raise LimitError(
            f"{graph.nodes[cause]!r} has {len(neighbours)} undirected edges{in_group(network.labels[0])}; "
            f"the limit is {MOST_UNDIRECTED}. Direct some of them with Knowledge."
        )
    component = next((own for own in chain_components(graph) if cause in own), np.array([cause]))
    arcs, lines = (pairs[np.isin(pairs, component).all(axis=1)] for pairs in (graph.arcs, graph.lines))
    lines, elsewhere = (
        lines[(lines != cause).all(axis=1)],
        graph.lines[~np.isin(graph.lines[:, 0], component)],
    )

    def with_arcs(own: Indices) -> tuple[list[int], Indices]:
        whole = Graph.from_indices(graph.nodes, np.vstack([graph.arcs, own]), elsewhere)
        above = whole.arcs[whole.arcs[:, 1] == cause, 0].tolist()
        return above, np.setdiff1d(whole.reached_from([cause]), [cause, *above])

    # The lines of a class hide no collider. Where some do, they express doubt, and may point any way.
    fitted_parents = fitted.parent_sets()
    is_class = all(
        a == b or pattern.adjacent(a, b)
        for node in component.tolist()
        for a in pattern.neighbours[node].intersection(fitted_parents[node])
        for b in fitted_parents[node]
    )
    for size in range(len(neighbours) + 1):
        for into in combinations(neighbours, size):
            chosen = np.array(
                [(end, cause) if end in into else (cause, end) for end in neighbours], int
            ).reshape(-1, 2)
            local = Graph.from_indices(graph.nodes, np.vstack([arcs, chosen]), lines)
            if is_class and all(a == b or pattern.adjacent(a, b) for a in into for b in (*into, *parents)):
                # Directions that are known may close a cycle with these.
                with suppress(InputError):
                    yield with_arcs(member_dag(local).arcs)
            elif not is_class:
                below = Graph.from_indices(graph.nodes, np.vstack([graph.arcs, chosen])).reached_from([cause])
                if not np.isin([*into, *parents], below).any():
                    pairs = local.ordered_pairs()
                    yield with_arcs(np.vstack([chosen, pairs[~np.isin(pairs[:, 1], [*into, *parents])]]))
