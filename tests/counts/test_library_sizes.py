import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from benchmarks.workloads.counts import bulk, cells
from pcalg_joint import JointGES, read_data
from pcalg_joint.data.library_sizes import library_sizes, logged_counts_base, looks_like_counts

COUNTS = {
    "cells": lambda: cells(300),
    "shallow cells": lambda: cells(300, log_mean=(-2.5, 1.2)),
    "bulk": bulk,
    "six bulk samples a group": lambda: bulk(6),
}
SHAPE = (300, 30)
OTHERS = {
    "ages": lambda rng: rng.integers(18, 90, SHAPE),
    "marks": lambda rng: rng.normal(100, 15, SHAPE).round(),
    "ratings": lambda rng: rng.integers(1, 8, SHAPE),
    "skewed ratings": lambda rng: np.minimum(rng.geometric(0.3, SHAPE) - 1, 10),
    "genotypes": lambda rng: rng.binomial(2, rng.uniform(0.02, 0.5, SHAPE[1]), SHAPE),
    "yes or no": lambda rng: rng.random(SHAPE) < 0.1,
    "intensities": lambda rng: rng.lognormal(3, 1, SHAPE),
    "logged intensities": lambda rng: rng.normal(8, 1, SHAPE).round(3),
    "sensors and their settings": lambda rng: np.hstack(
        [rng.gamma(2, 500, (3000, 12)).round(), rng.integers(170, size=(3000, 6))]
    ),
    "centred": lambda rng: rng.poisson(3, SHAPE) - 3,
}


@pytest.mark.parametrize("kind", COUNTS)
def test_counts_are_recognised_raw_and_logged(kind):
    values = COUNTS[kind]().X.to_numpy()
    assert looks_like_counts(values)
    assert looks_like_counts(scipy.sparse.csc_array(values))
    assert not looks_like_counts(np.log1p(values))
    assert logged_counts_base(values) is None
    assert logged_counts_base(np.log1p(values).astype(np.float32)) == np.e
    assert logged_counts_base(np.log2(1 + values)) == 2


@pytest.mark.parametrize("kind", OTHERS)
def test_other_numbers_are_not_counts(kind):
    values = OTHERS[kind](np.random.default_rng(0))
    assert not looks_like_counts(values)
    assert logged_counts_base(values) is None


def test_an_abundant_gene_cannot_sway_the_sizes():
    data = bulk(n_edges=0)
    values = data.X.to_numpy().copy()
    values[:, 0] = np.random.default_rng(0).lognormal(12, 1.5, len(values))
    assert np.log(values.sum(axis=1) / data.library_size).std() > 0.5
    assert np.log(library_sizes(values) / data.library_size).std() < 0.06


def test_every_form_of_a_table_gives_the_same_sizes(tmp_path, monkeypatch):
    values = cells(100).X.to_numpy()
    sizes = library_sizes(values)
    assert sizes.mean() == pytest.approx(values.sum(axis=1).mean())
    monkeypatch.setattr("pcalg_joint.data.library_sizes._VALUES_AT_ONCE", 1000)
    with h5py.File(tmp_path / "counts.h5", "w") as file:
        stored = file.create_dataset("X", data=values)
        for form in (
            stored,
            scipy.sparse.csr_matrix(values, dtype=np.float32),
            scipy.sparse.coo_array(values),
        ):
            np.testing.assert_allclose(library_sizes(form), sizes)


def test_missing_values_do_not_pass_for_a_shallow_row():
    values = bulk(n_edges=0).X.to_numpy().astype(float)
    whole = library_sizes(values)
    values[0, ::2] = np.nan
    assert library_sizes(values)[0] == pytest.approx(whole[0], rel=0.15)


@pytest.mark.parametrize("form", ["log1p", "normalised", "log-normalised"])
def test_top_and_the_fit_see_through_normalising(form):
    data, rng = cells(300, p=15, log_mean=(1.5, 0.3)), np.random.default_rng(0)
    steady = rng.poisson(data.library_size[:, None] / 1e4 * rng.lognormal(-0.5, 1, 300))
    raw = data.X.join(pd.DataFrame(steady).add_prefix("steady"))
    values = raw if form == "log1p" else raw.div(raw.sum(axis=1), axis=0) * 1e4
    values = values if form == "normalised" else np.log1p(values)
    first, second = (read_data(own.assign(type=data.y), "type", top=15) for own in (raw, values))
    pd.testing.assert_frame_equal(second.X, values[list(data.X)])
    pd.testing.assert_series_equal(first.library_size, second.library_size)
    fits = [JointGES(engine="builtin", resamples=0).fit(own).result_.counts for own in (first, second)]
    np.testing.assert_allclose(fits[0].mean_counts, fits[1].mean_counts, rtol=0.01)
    np.testing.assert_allclose(fits[0].signal, fits[1].signal, atol=0.02)
