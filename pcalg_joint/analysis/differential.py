"""Which edges, and which variables' regulation, differ between the groups."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from sklearn.base import clone

from pcalg_joint.analysis import selective
from pcalg_joint.analysis.comparison import Evidence, GroupComparison, long_table
from pcalg_joint.analysis.invariance import plausible_readings
from pcalg_joint.analysis.programmes import programme_loadings, programme_table
from pcalg_joint.analysis.readings import (
    Readings,
    as_drawn,
    first_of_edges,
    largest_by_edge,
    open_families,
    read_edges,
)
from pcalg_joint.analysis.regressions import regress
from pcalg_joint.analysis.rows import Rows, rows_of, versions_of
from pcalg_joint.analysis.sums import blind_search, edges_into, summed_tests, with_single_edges
from pcalg_joint.analysis.verdicts import MOST_GROWTH, are_alike, growth_needed, rounded_up
from pcalg_joint.data.checks import collect_groups
from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.data.limits import within_memory
from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError, listed, warn_user
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.pairs import are_among
from pcalg_joint.pipeline.result import Prepared
from pcalg_joint.pipeline.run import estimate, prepare
from pcalg_joint.progress import whole_fit
from pcalg_joint.settings import check_share, check_whole, seed_from
from pcalg_joint.support.record import Support
from pcalg_joint.threads import using_threads


@within_memory()
def compare_groups(
    estimator: JointGES,
    X: Any,
    y: Any = None,
    *,
    subject: Any = None,
    library_size: Any = None,
    covariates: Any = None,
    fdr: float = 0.05,
    confidence: float = 0.95,
    negligible: float = 0.2,
    n_subsamples: int | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    random_state: int | None = None,
    progress: bool | None = None,
) -> GroupComparison:
    """Fit the networks, and test whether each edge, each variable and the whole network differ.

    Parameters
    ----------
    estimator : JointGES
        The settings to fit with. It is left as it is.
    X, y, subject, library_size, covariates
        As for `JointGES.fit`, with two groups or more. With ``subject``, a difference is judged against the
        variation between subjects.
    fdr : float
        The false discovery rate at which the verdict on an edge or a variable is "differs".
    confidence : float
        The level of the intervals.
    negligible : float
        A weight is "absent", and weights are the "same", when the intervals rule out a weight or a
        difference this large, in standard deviations of the target for one of the source.
    n_subsamples, random_state, n_jobs, progress : optional
        In place of the estimator's ``resamples`` and its other settings. The tests draw no subsamples.
    scheduler : optional
        Not used: a comparison is a single fit.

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
    if n_subsamples is not None:
        check_whole("n_subsamples", n_subsamples, 1)
    given: dict[str, Any] = {
        "resamples": None if n_subsamples is None else int(n_subsamples),
        "seed": None if random_state is None else seed_from(random_state),
        "n_jobs": n_jobs,
        "progress": progress,
    }
    plan = replace(
        estimator.make_plan(), **{name: value for name, value in given.items() if value is not None}
    )
    with whole_fit(plan.time_limit, plan.progress), using_threads(plan.n_jobs):
        checked = collect_groups(
            X, y, plan.missing, False, subject=subject, library_size=library_size, covariates=covariates
        )
        prepared = prepare(plan, checked)
        if len(prepared.groups.labels) < 2:
            raise InputError(
                "Comparing edges takes two groups or more. Give a group label for each row as y."
            )
        model = clone(estimator).with_result(estimate(prepared))
        return _compared(model, prepared, checked, fdr, confidence, negligible)


def differential_edges(estimator: JointGES, X: Any, y: Any = None, **settings: Any) -> pd.DataFrame:
    """Test every edge for weights that differ between the groups.

    The arguments are those of `compare_groups`, which also tests variables and the whole network.

    Returns
    -------
    DataFrame
        A row for each edge of the union or of the single fit to all rows, smallest p-value first:
        source, target, directed; p_value and
        q_value, for equal weights in all groups; verdict ("differs", "same" or "undetermined"); frequency
        among the resamples; samples_needed, about how many samples (or subjects) in all would settle an
        undetermined edge. Then for each group ``weight_<label>``, its interval ``low_<label>`` to
        ``high_<label>``, and ``status_<label>`` ("present", "absent" or "undetermined"). A group too small
        for an edge's regression stays out of its test: its weight is NaN, and its status "undetermined".
    """
    return compare_groups(estimator, X, y, **settings).edges


def _compared(
    model: JointGES, prepared: Prepared, checked: Groups, fdr: float, confidence: float, negligible: float
) -> GroupComparison:
    versions, shared_factors = versions_of(prepared)
    rows = rows_of(versions, checked)
    groups, names, support = prepared.groups, name_index(prepared.groups.names), model.result_.support
    constraints, dag = prepared.constraints() or Knowledge().resolve(groups.names), model.dag_
    if support is not None and prepared.plan.revise:
        # The vote moves with the seed, and with it would go half of the calls on a small cohort.
        dag = Graph.from_indices(groups.names, support.single)
    # A second search finds some of the directions that the first has firmly wrong.
    blind, also_allowed = blind_search(prepared, constraints)
    allowed = open_families(groups, dag, model.penalty_, constraints).joined(also_allowed)
    readings = read_edges(dag, allowed, rows, voted=model.dag_)
    estimates, _ = regress(rows, readings)
    plausible = np.flatnonzero(plausible_readings(rows, readings, estimates))
    readings, estimates = readings.take(plausible), estimates.of_readings(plausible)
    edge, pairs = readings.edge, np.column_stack([readings.source, readings.child])
    # A required edge had nothing to gain to be chosen.
    is_required = are_among(pairs[first_of_edges(edge)], constraints.required, len(names))
    penalties = np.where(is_required, 0.0, model.penalty_)
    spare = selective.spare_evidence(estimates, penalties[edge])

    p_values = largest_by_edge(selective.equality_p_values(estimates, spare), edge)
    p_values[readings.untestable] = 1.0
    # The edges that only the vote found are weak, and as many as the seed makes them. They dilute no others.
    q_values, is_added = false_discovery_control(p_values), np.arange(len(p_values)) >= dag.n_edges
    q_values[~is_added] = false_discovery_control(p_values[~is_added])

    drawn = as_drawn(readings, model.dag_, q_values <= fdr, groups.column_ranks)
    shown, arcs = regress(rows, drawn)[0], np.column_stack([drawn.source, drawn.child])
    tables = shown, selective.spare_evidence(shown, penalties)
    evidence = Evidence(groups.labels, confidence, estimates, spare, edge, readings.untestable, *tables)
    margins = _margins(readings, rows, negligible)
    verdicts = np.select([q_values <= fdr, are_alike(evidence, margins)], ["differs", "same"], "undetermined")

    growth = growth_needed(evidence, margins, fdr * (1 + (q_values <= fdr).sum()) / max(dag.n_edges, 1))
    needed = np.where(verdicts == "undetermined", rounded_up(growth * rows.n_units), np.nan)
    sums, into = summed_tests(blind, allowed, rows), edges_into(readings, len(names), is_added)
    of_variables = with_single_edges(sums.of_variables, into, p_values)

    order = _by_p_value(p_values, *groups.column_ranks[arcs].T)
    weights = _weights(evidence, _margins(drawn, rows, negligible))
    by_group = {name: values[:, order] for name, values in weights.items()}
    summary = {
        "source": names[arcs[:, 0]],
        "target": names[arcs[:, 1]],
        "directed": are_among(arcs, model.graph_.arcs, len(names)),
        "p_value": p_values,
        "q_value": q_values,
        "verdict": verdicts,
        "frequency": _frequencies(support, arcs),
        "samples_needed": needed,
    }
    columns = {name: values[order] for name, values in summary.items()}
    for group, label in enumerate(groups.labels):
        columns |= {f"{name}_{label}": values[group] for name, values in by_group.items()}
    edges = pd.DataFrame(columns)
    return GroupComparison(
        model=model,
        edges=edges,
        weights=long_table(edges, {"group": name_index(groups.labels)}, by_group),
        variables=_variable_table(names, np.diff(into.indptr), of_variables, groups.column_ranks, fdr),
        programmes=programme_table(prepared.confounded, shared_factors, fdr),
        programme_loadings=programme_loadings(shared_factors),
        network_p_value=min(1.0, 2 * float(q_values.min(initial=sums.of_network))),
        notes=_notes(rows, needed, prepared.factors.n),
        settings={"fdr": fdr, "confidence": confidence, "negligible": negligible},
        evidence=evidence.in_order(order),
    )


def _frequencies(support: Support | None, arcs: Indices) -> Floats:
    return np.full(len(arcs), np.nan) if support is None else support.frequencies[support.places_of(arcs)]


def _margins(readings: Readings, rows: Rows, negligible: float) -> Floats:
    scales = rows.groups.pooled_scales
    margins = negligible * scales[readings.child] / scales[readings.source]
    return np.where(readings.is_logistic, np.inf, margins)


def _weights(evidence: Evidence, margins: Floats) -> dict[str, Any]:
    weights = selective.weights(evidence.shown, evidence.shown_spare)
    low, high = weights.intervals(evidence.confidence)
    present, absent = (low > 0) | (high < 0), np.maximum(-low, high) < margins
    status = np.select([present, absent], ["present", "absent"], "undetermined")
    return {"weight": weights.value, "low": low, "high": high, "status": status}


def _variable_table(
    names: pd.Index, counts: Indices, p_values: Floats, ranks: Indices, fdr: float
) -> pd.DataFrame:
    order = _by_p_value(p_values, ranks)
    order = order[counts[order] > 0]
    q_values = false_discovery_control(p_values[order])
    table = {"node": names[order], "n_edges": counts[order], "p_value": p_values[order], "q_value": q_values}
    return pd.DataFrame(table | {"verdict": np.where(q_values <= fdr, "differs", "undetermined")})


def _notes(rows: Rows, needed: Floats, n_factors: int) -> tuple[str, ...]:
    notes, unit = [], "samples" if rows.groups.subjects is None else "subjects"
    total = f"{rows.n_units:,}"
    if rows.groups.subjects is not None:
        paired = ", which are paired across the groups" if rows.overlap.any() else ""
        notes.append(f"Differences were judged against the variation among {total} subjects{paired}.")
        alone = [
            label for label, own in zip(rows.groups.labels, rows.units, strict=True) if len(own.numbers) < 2
        ]
        if alone:
            notes.append(f"Not compared, since all its rows come from one subject: group {listed(alone)}.")
            warn_user(notes[-1])
    if n_factors:
        notes.append(
            "Edges were compared with the hidden factors taken out. To compare all co-expression, including "
            "what batch or purity causes, use factors=0."
        )
    if len(open_edges := needed[~np.isnan(needed)]):
        middle = np.quantile(open_edges, 0.5, method="lower")
        enough = f"About {middle:,.0f} {unit} in all, against {total} now, would settle half"
        if not np.isfinite(middle):
            enough = f"Even {MOST_GROWTH} times the {total} {unit} would probably settle under half"
        notes.append(f"{enough} of the undetermined edges.")
    return tuple(notes)


def _by_p_value(p_values: Floats, *ties: Indices) -> Indices:
    # Errors in the last digits must not settle ties.
    return np.lexsort([*ties, np.log(p_values + np.finfo(float).tiny).round(6)])
