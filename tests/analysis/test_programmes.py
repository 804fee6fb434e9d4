"""Hidden factors that vary more in one group."""

import numpy as np
import pandas as pd
import pytest

from pcalg_joint import JointGES, compare_groups, load, read_edges, save, summarise, write_results
from tests.analysis.designs import scrambled


def cohort(spreads, seed=0):
    """Forty genes. The first fifteen follow a score with these standard deviations, one for each row."""
    rng = np.random.default_rng(seed)
    score = rng.normal(0, spreads)
    values = rng.standard_normal((len(score), 40)) + np.outer(score, 1.5 * (np.arange(40) < 15))
    return pd.DataFrame(values).add_prefix("g")


@pytest.fixture(scope="module")
def uneven():
    X, y = cohort(np.repeat([0.5, 1.5], 100)), np.repeat(["007", "pure"], 100)
    return X, y, compare_groups(JointGES(), X, y)


def test_a_wider_programme_is_called_and_no_edge_is(uneven):
    X, y, result = uneven
    (row,) = result.programmes.itertuples()
    spreads = X.iloc[:, :15].mean(axis=1).groupby(y).std()
    assert (row.group, row.versus, row.verdict) == ("pure", "007", "differs")
    assert row.ratio == pytest.approx(spreads["pure"] / spreads["007"], rel=0.03)
    assert set(row.leading.split(", ")) < set(X.columns[:15])
    loadings = result.programme_loadings.set_index("node")["programme 1"]
    assert set(loadings.index[loadings.abs() > 0.5]) == set(X.columns[:15])
    assert "differs" not in set(result.edges["verdict"])
    assert result.network_p_value > 0.05


def test_the_order_of_rows_and_columns_does_not_matter(uneven):
    X, y, result = uneven
    pd.testing.assert_frame_equal(compare_groups(JointGES(), scrambled(X, y)).programmes, result.programmes)


def test_programmes_are_saved_and_described(uneven, tmp_path):
    result = uneven[2]
    save(result, tmp_path / "result.pcalgjoint")
    pd.testing.assert_frame_equal(load(tmp_path / "result.pcalgjoint").programmes, result.programmes)
    write_results(result, tmp_path / "out")
    assert read_edges(tmp_path / "out" / "programme_tests.csv")["versus"].tolist() == ["007"]
    assert read_edges(tmp_path / "out" / "programme_loadings.csv").shape == (40, 2)
    lead = " ".join(summarise(result).split("\n\n")[1].split())
    assert f"deviation in pure is {result.programmes.ratio[0]:.1f} times that in 007" in lead


def test_equal_spreads_give_even_p_values():
    y, model = np.repeat([0, 1], [30, 70]), JointGES(resamples=0, factors=1)
    found = [compare_groups(model, cohort(np.ones(100), seed), y).programmes.p_value[0] for seed in range(30)]
    assert np.mean(np.less(found, 0.05)) <= 0.1
    assert 0.35 < np.mean(found) < 0.7


def test_one_wide_donor_is_not_a_wide_group():
    donor = np.arange(2000) // 200
    X, y = cohort(np.where(donor == 0, 3, 1)), donor < 5
    for subject, verdict in (None, "differs"), (donor, "undetermined"):
        assert compare_groups(JointGES(), X, y, subject=subject).programmes["verdict"].tolist() == [verdict]


def test_without_factors_the_table_is_empty(uneven):
    X, y, result = uneven
    table = compare_groups(JointGES(factors=0), X, y).programmes
    assert table.empty
    assert list(table) == list(result.programmes)
