"""Today's fields for a result that version 0.1.0 pickled. `UpgradedWhenUnpickled` asks for them."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, identity
from scipy.sparse.linalg import splu

from pcalg_joint.analysis import programmes
from pcalg_joint.analysis.comparison import Evidence, GroupComparison
from pcalg_joint.analysis.readings import first_of_edges
from pcalg_joint.analysis.stability import Stability
from pcalg_joint.data.groups import Floats, Groups, batches
from pcalg_joint.estimators.gies import GIES
from pcalg_joint.estimators.jesc import JESC
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.graphs.essential import class_of_arcs
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.pipeline.result import Fit
from pcalg_joint.prepare.factors import Factors

State = dict[str, Any]
# The stages that version 0.1.0 did not have.
_NOT_RUN: State = {"factors": 0, "resamples": 0, "counts": False, "replicates": False, "outliers": False}


def upgraded(own: type, state: State) -> State:
    """The fields of an ``own`` that had ``state``."""
    if own is GroupComparison:
        return _comparison(state)
    if own is Stability:
        return _stability(state)
    method = next(method for method in (JointGES, GIES, JESC) if issubclass(own, method))
    return _estimator(method, state)


def _comparison(state: State) -> State:
    """Variables were not tested. The least q-value is Simes's test of the whole network."""
    names = ("_labels", "_confidence", "_estimates", "_spare", "_edge", "_untestable")
    own = first_of_edges(state["_edge"])
    shown = state["_estimates"].of_readings(own), state["_spare"][own]
    evidence = Evidence._make([*(state[name] for name in names), *shown])
    return {name: state[name] for name in ("model", "edges", "weights")} | {
        "variables": pd.DataFrame(columns=["node", "n_edges", "p_value", "q_value", "verdict"]),
        "programmes": pd.DataFrame(columns=programmes.COLUMNS),
        "programme_loadings": pd.DataFrame(columns=["node"]),
        "network_p_value": float(state["edges"]["q_value"].to_numpy().min(initial=1.0)),
        "notes": (),
        "settings": {"confidence": state["_confidence"]},
        "evidence": evidence.in_order(state["_order"]),
    }


def _stability(state: State) -> State:
    fields = {name: state[f"_{name}"] for name in ("tally", "labels", "ranks")}
    fields |= {name: state.get(name) for name in ("multipliers", "threshold", "model")}
    return fields | {"nodes": tuple(state["_names"].tolist())}


def _estimator(method: type, state: State) -> State:
    is_fitted, names = "graph_" in state, inspect.signature(method).parameters
    settings = (_NOT_RUN if is_fitted else {}) | state
    model = method(**{name: settings[name] for name in names if name in settings})
    # A user's subclass may have settings of its own.
    others = {name: value for name, value in state.items() if name == name.strip("_")}
    if not is_fitted:
        return others | vars(model)
    sizes = np.array(list(state["group_sizes_"].values()))
    networks = _networks(method, state) if "networks_" in state else None
    fit = Fit(
        plan=model.make_plan(),
        nodes=state["nodes_"],
        labels=state["labels_"],
        sizes=sizes,
        worth=sizes,
        scales=np.ones(len(state["nodes_"])) if networks is None else _scales(networks, int(sizes.argmax())),
        graph=state["graph_"],
        networks=networks,
        penalty=state.get("penalty_"),
        engine=state.get("engine_"),
        factors=Factors.none(_without_rows(state["nodes_"], state["labels_"])),
        posterior=state.get("posterior_"),
    )
    return others | vars(model.with_result(fit))


def _without_rows(nodes: tuple[Any, ...], labels: tuple[Any, ...]) -> Groups:
    offsets, zeros = np.zeros(len(labels) + 1, np.int64), np.zeros((len(labels), len(nodes)))
    return Groups(nodes, labels, np.empty((len(nodes), 0)), offsets, zeros, zeros, offsets[:0])


def _networks(method: type, state: State) -> Networks:
    """Version 0.1.0 worked out each group's directions when they were read."""
    stored = vars(state["networks_"])
    networks = Networks(**stored, directed=np.ones(stored["weights"].shape, bool))
    if method is GIES:
        codes = [len(networks.nodes), 1]
        is_line = np.isin(np.sort(networks.arcs) @ codes, state["graph_"].lines @ codes)
        return replace(networks, directed=networks.directed & ~is_line)
    if method is JESC and not state["order_is_estimated_"]:
        return networks
    each, constraints = map(networks.arcs_of, range(len(networks.labels))), state.get("_constraints")
    return networks.directed_as(
        [class_of_arcs(networks.nodes, arcs, constraints=constraints) for arcs in each]
    )


def _scales(networks: Networks, group: int) -> Floats:
    """The standard deviations that a group's equations imply, since the data's were not kept."""
    size = len(networks.nodes)
    weights = csc_array((networks.weights[group], networks.arcs.T[::-1]), shape=(size, size))
    equations, variances = splu(csc_array(identity(size) - weights)), np.zeros(size)
    for some in batches(size, size):
        sources = np.arange(size)[some]
        effects = equations.solve(1.0 * (np.arange(size)[:, None] == sources))
        variances += np.square(effects) @ networks.variances[group, sources]
    return np.sqrt(np.where(variances > 0, variances, 1))
