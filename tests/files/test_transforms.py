import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pcalg_joint import InputError, transform

X = pd.DataFrame(np.random.default_rng(0).poisson(5, size=(40, 3)), columns=["A", "B", "C"])
Y = np.tile(["a", "b"], 20)


def scores(values):
    return stats.norm.ppf((stats.rankdata(values, axis=0) - 0.5) / len(values))


def test_ranks_are_taken_within_groups_or_pooled():
    np.testing.assert_allclose(transform(X, "rank-normal", Y)[Y == "b"], scores(X[Y == "b"]))
    np.testing.assert_allclose(transform(X, "pooled-rank-normal", Y), scores(X))


def test_ranks_do_not_hide_missing_or_infinite_values():
    ranked = transform(np.array([[1.0], [np.nan], [np.inf], [3.0]]), "rank-normal")
    assert np.isfinite(ranked[0]).tolist() == [True, False, False, True]


def test_logarithms():
    np.testing.assert_allclose(transform(X + 1, "log"), transform(X, "log1p"))
    mutated = X["B"] % 2
    np.testing.assert_allclose(transform((X + 1).assign(B=mutated), "log"), np.log1p(X).assign(B=mutated))
    with pytest.raises(InputError, match=r"'B' go down to 0.*log1p"):
        transform((X + 1).assign(B=0), "log")
    with pytest.raises(InputError, match="must be one of 'log'"):
        transform(X, "logs")
