from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.samples import true_and_false_edges
from benchmarks.workloads.counts import sequenced
from benchmarks.workloads.factors import confounded
from benchmarks.workloads.samples import biopsies, gaps
from pcalg_joint import JointGES


def test_every_stage_at_once():
    """Counts from three biopsies a patient, under a hidden factor and a batch, with gaps of every kind."""
    (data, subject), rng = biopsies(patients=200), np.random.default_rng(0)
    batch = rng.integers(4, size=400)[subject]
    levels = confounded(data, 1).X * 0.7 + rng.normal(0, 0.4, (4, 30))[batch]
    counts = sequenced(replace(data, X=levels), log_mean=(3.0, 0.5))
    X = gaps(counts, 0.1).X.assign(rare=counts.X["X0"][:99] + 1, batch=pd.Series(batch)[::-1][20:])
    X.iloc[5, :28] = np.nan
    facts = {"subject": subject, "library_size": counts.library_size, "covariates": "batch"}
    with pytest.warns(UserWarning, match="missing"):
        model = JointGES(engine="builtin").fit(X, data.y, **facts)
    true, false = true_and_false_edges(model, data)
    assert (model.plan_.counts, model.n_samples_) == (True, 1199)
    assert model.result_.factors.shares.iloc[0] > 0.25
    assert true >= 27
    assert false <= 2
