"""The small table and the estimators that the tests of this folder share."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import Graph

TRUTH = Graph("ABCD", directed=[("A", "C"), ("B", "C"), ("C", "D")])
CONTROLS = {"one": [], "two": []}
ENGINES = ["builtin", pytest.param("pcalg", marks=pytest.mark.needs_pcalg)]


def collider_table(seed=0):
    """Two groups of 200 rows: C = A + B + noise, and D = C + noise."""
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(400, 4)), columns=list("ABCD"))
    X["C"] += X.A + X.B
    X["D"] += X.C
    return X, np.repeat(["one", "two"], 200)


def assert_same_networks(first, second, scales=None):
    """The same graphs and edges, with weights that differ only by the columns' ``scales`` in the second."""
    assert first.graph_ == second.graph_
    assert first.dag_ == second.dag_
    assert first.graphs_ == second.graphs_
    one, other = (
        model.edges_.set_index(["source", "target", "group"]).sort_index() for model in (first, second)
    )
    if scales is not None:
        other["weight"] *= [scales[source] / scales[target] for source, target, _ in other.index]
    pd.testing.assert_frame_equal(one, other, rtol=1e-4, atol=1e-6)
