"""The table T (A -> C <- B, C -> D in two groups), for the tests of files, output and the command line."""

import numpy as np
import pandas as pd

AWKWARD_NAMES = ("=A1", '</script><b>a"b', r"$\oops$ NF-κB", "NA")
AWKWARD_LABELS = ("'01", "<img src=x>")


def table_t(rows=200, names=("A", "B", "C", "D"), labels=("ctrl", "type b"), seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise_c, noise_d = rng.normal(size=(4, rows * len(labels)))
    c = a + b + noise_c
    table = pd.DataFrame(np.column_stack([a, b, c, c + noise_d]).round(4), columns=list(names))
    table.insert(0, "subtype", np.repeat(labels, rows))
    return table


def assert_reads_as(data, table):
    expected = table.drop(columns="subtype")
    assert list(data.X.columns) == list(expected.columns)
    np.testing.assert_array_equal(data.X.to_numpy(), expected.to_numpy(dtype=float))
    assert data.y.tolist() == table["subtype"].tolist()
