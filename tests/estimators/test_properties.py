"""What no result may depend on, on seeded random problems of many shapes."""

import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from pcalg_joint import GIES, JointGES, Knowledge
from pcalg_joint.graphs.essential import essential_graph
from pcalg_joint.simulate import simulate_groups, simulate_interventions
from tests.estimators.cases import assert_same_networks

SETTINGS = {
    "default": {},
    "restarts": {"restarts": 2},
    "paper": {"penalty": 5.0, "refine": False, "lasso": "cv"},
    "sparsest": {"lasso": 0.2, "member": "sparsest"},
    "GIES": {},
    "GIES pooled": {"center": "pooled", "restarts": 1},
}
every_kind = pytest.mark.parametrize("kind", SETTINGS)


def problem(kind, seed, **settings):
    rng = np.random.default_rng(seed)
    p, sizes = rng.integers(5, 25), rng.choice([12, 40, 150], rng.integers(1, 5))
    n_edges, settings = p * rng.uniform(0.5, 1.4), {"engine": "builtin", "time_limit": 120, **settings}
    if kind.startswith("GIES"):
        targets = [[], *(rng.choice(p, rng.integers(3), replace=False) for _ in sizes[1:])]
        data = simulate_interventions(p, sizes, targets, n_edges=n_edges, random_state=rng)
        return GIES(data.targets, **SETTINGS[kind], **settings), data
    data = simulate_groups(p, sizes, core_edges=n_edges, private_edges=p // 4, random_state=rng)
    return JointGES(**SETTINGS[kind], **settings), data


@every_kind
@pytest.mark.parametrize("seed", range(8))
def test_order_units_and_shifts_change_nothing(kind, seed):
    (model, data), (other, _) = problem(kind, seed), problem(kind, seed)
    rng = np.random.default_rng(seed)
    scales = pd.Series(10 ** rng.uniform(-4, 4, data.X.shape[1]), data.X.columns)
    changed = (data.X + rng.normal(0, 100, len(scales))) * scales
    tables = {
        label: changed[data.y == label]
        .sample(frac=1, random_state=rng)
        .sample(frac=1, axis=1, random_state=rng)
        for label in reversed(data.labels)
    }
    assert_same_networks(model.fit(data.X, data.y), other.fit(tables), scales)


@every_kind
@pytest.mark.parametrize("seed", range(8, 12))
def test_columns_without_names_may_be_permuted(kind, seed):
    model, data = problem(kind, seed)
    expected = model.fit(data.X, data.y).weights_["g0"].to_numpy()
    order = np.random.default_rng(seed).permutation(data.X.shape[1])
    if kind.startswith("GIES"):
        position = dict(zip(data.X.columns[order], range(len(order)), strict=True))
        model.set_params(targets={k: [position[name] for name in own] for k, own in data.targets.items()})
    found = model.fit(data.X.to_numpy()[:, order], data.y).weights_["g0"]
    np.testing.assert_allclose(found, expected[np.ix_(order, order)], atol=1e-5)


@pytest.mark.needs_pcalg
@every_kind
@pytest.mark.parametrize("seed", range(12, 16))
def test_the_engine_changes_nothing(kind, seed):
    (model, data), (other, _) = problem(kind, seed), problem(kind, seed, engine="pcalg")
    assert_same_networks(model.fit(data.X, data.y), other.fit(data.X, data.y))


def test_the_hash_seed_changes_nothing():
    script = (
        "from tests.estimators.test_properties import SETTINGS, problem\n"
        "for model, data in (problem(kind, 3) for kind in SETTINGS):\n"
        "    print(model.fit(data.X, data.y).edges_.to_csv())"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@every_kind
@pytest.mark.parametrize("seed", range(16, 26))
def test_results_are_acyclic_consistent_and_within_the_knowledge(kind, seed):
    model, data = problem(kind, seed, max_parents=3)
    a, b, c, d, e = data.X.columns[:5]
    knowledge = Knowledge(required=[(a, b)], forbidden=[(c, d)], tiers=[[e], [a, c]])
    model.set_params(knowledge=knowledge).fit(data.X, data.y)
    constraints, dag = knowledge.resolve(model.nodes_), model.dag_.to_networkx()
    assert nx.is_directed_acyclic_graph(dag)
    assert max(map(len, model.dag_.parent_sets())) <= 3
    acted_on = getattr(model, "targets_", data.targets)
    targets = [data.X.columns.get_indexer(own) for own in acted_on.values()]
    whole_class = essential_graph(model.dag_, targets, constraints)
    assert whole_class.degree().equals(model.graph_.degree())
    assert set(model.graph_.directed_edges) <= set(whole_class.directed_edges)
    assert model.plan_.revise or model.graph_ == whole_class
    for label, graph in model.graphs_.items():
        assert constraints.allows(*graph.ordered_pairs().T).all()
        assert (a, b) in graph.directed_edges or b in acted_on[label]
        assert graph.n_edges == np.count_nonzero(model.weights_[label])
        if kind.startswith("GIES") and label != "g0":
            continue
        edges = model.edges_[model.edges_.group == label]
        assert len(edges) == graph.n_edges
        assert all(map(dag.has_edge, edges.source, edges.target))
        assert set(edges[edges.directed][["source", "target"]].itertuples(False)) == set(graph.directed_edges)


@pytest.mark.parametrize("lasso", ["informed", "cv"])
@pytest.mark.parametrize("shape", ["sparse counts", "one factor", "tiny groups", "binary", "no penalty"])
def test_awkward_tables_end(shape, lasso):
    rng = np.random.default_rng(0)
    X = {
        "sparse counts": rng.poisson(np.exp(rng.normal(-1.5, 1, (240, 1))), (240, 20)),
        "one factor": rng.normal(size=(240, 1)) + 0.01 * rng.normal(size=(240, 20)),
        "binary": rng.integers(2, size=(240, 20)),
    }.get(shape, rng.normal(size=(240, 10)).cumsum(axis=1))
    y = np.arange(240) % (60 if shape == "tiny groups" else 2)
    model = JointGES(0.0 if shape == "no penalty" else "auto", lasso=lasso, engine="builtin", time_limit=120)
    assert nx.is_directed_acyclic_graph(model.fit(X, y).dag_.to_networkx())
    assert np.isfinite(model.score(X, y))
