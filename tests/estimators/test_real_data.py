"""The unions that the jointGES authors' R score gives on the Sachs and the ovarian data."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import Graph, JointGES
from tests.estimators.cases import ENGINES

PLAIN = {"factors": 0, "outliers": False, "replicates": False, "rank_screen": False}
pytestmark = [pytest.mark.parametrize("engine", ENGINES), pytest.mark.parametrize("refine", [False, True])]


def test_sachs(shared_data, engine, refine):
    table = pd.read_csv(shared_data / "sachs/data.csv")
    X = np.log(table.drop(columns="condition"))
    edges = pd.read_csv(shared_data / "sachs/expected_union.csv").set_index(["source", "target"]).directed
    expected = Graph(X.columns, edges.index[edges], edges.index[~edges])
    assert JointGES(30, refine=refine, engine=engine, **PLAIN).fit_union(X, table.condition) == expected


def test_ovarian(shared_data, engine, refine):
    table = pd.read_csv(shared_data / "ovarian/data.csv")
    union = JointGES(3 * np.log(76), refine=refine, engine=engine, **PLAIN).fit_union(table, "group")
    assert union.n_edges == 66
    assert set(union.degree().nlargest(3, keep="all").index) == {"CSF2RB", "CTSD", "BIRC3"}
