"""A fit's intervals, against the jackknife and against the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress, t

from pcalg_joint import GIES, JointGES
from tests.files.samples import table_t


def intervals_of(model):
    return model.result_.intervals.table(model.result_.fitted)


def test_each_groups_interval_is_the_jackknifes():
    table = table_t(rows=80).assign(A=lambda table: 10 * table["A"])
    model = JointGES(engine="builtin").fit(table, "subtype")
    intervals = intervals_of(model)
    assert len(intervals) == 6
    for row in intervals.itertuples():
        own = table[table["subtype"] == row.group]
        parents = [
            row.source,
            *(a for a, b in model.dag_.directed_edges if b == row.target and a != row.source),
        ]
        design, child = np.column_stack([own[parents], np.ones(80)]), own[row.target].to_numpy()
        whole, *others = (
            np.linalg.lstsq(design[rows], child[rows], rcond=None)[0][0]
            for rows in [slice(None), *~np.eye(80, dtype=bool)]
        )
        margin = t.ppf(0.975, 79 - len(parents)) * np.linalg.norm(others - whole)
        assert (row.low, row.weight, row.high) == pytest.approx((whole - margin, whole, whole + margin))


def test_copied_rows_do_not_narrow_an_interval():
    table = table_t()
    once = intervals_of(JointGES(engine="builtin").fit(table, "subtype"))
    doubled = pd.concat([table, table], ignore_index=True)
    twice = intervals_of(JointGES(engine="builtin").fit(doubled, "subtype", subject=np.tile(table.index, 2)))
    np.testing.assert_allclose(
        np.sort(twice["high"] - twice["low"]), np.sort(once["high"] - once["low"]), rtol=0.1
    )


def test_a_shared_weights_interval_counts_only_the_conditions_that_keep_the_edge():
    a, noise = np.random.default_rng(0).normal(size=(2, 600))
    X = pd.DataFrame({"A": 5 * a, "B": noise + a * (np.arange(600) < 200)})
    model = GIES({"control": [], "cut": ["B"]}, center="condition", engine="builtin")
    ((*_, low, high),) = intervals_of(model.fit(X, np.repeat(["control", "cut"], [200, 400]))).to_numpy()
    line = linregress(X["A"][:200], X["B"][:200])
    assert (low, high) == pytest.approx(line.slope + t.ppf([0.025, 0.975], 198) * line.stderr, rel=1e-3)
