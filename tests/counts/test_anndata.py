import numpy as np
import pandas as pd
import pytest

from benchmarks.workloads.counts import cells
from pcalg_joint import GIES, JESC, InputError, JointGES, compare_groups, read_data, to_anndata

anndata = pytest.importorskip("anndata")
LABELS = {"g0": "CD4+/CD25 T", "g1": "CD4+_CD25 T"}


@pytest.fixture
def adata():
    data = cells(600, p=12)
    obs = pd.DataFrame({"type": pd.Series(data.y).map(LABELS), "total": data.library_size}).rename(index=str)
    return anndata.AnnData(data.X.to_numpy(np.float32), obs, pd.DataFrame(index=data.X.columns))


def fitted(adata, estimator=JointGES):
    return estimator().fit(adata[:, :1:-1], "type", library_size="total")


def test_the_matrices_hold_the_edges_of_each_group(adata):
    model = fitted(adata)
    to_anndata(model, adata)
    keys = adata.uns["pcalg_joint"]["varp_keys"].set_index(["group", "value"])["key"]
    assert keys.is_unique
    assert adata.var["pcalg_joint"].tolist() == [False] * 2 + [True] * 10
    for label, own in model.edges_.groupby("group"):
        source, target = (adata.var_names.get_indexer(own[end]) for end in ("source", "target"))
        weights, probabilities = (adata.varp[keys[label, of]].toarray() for of in ("weight", "probability"))
        assert np.count_nonzero(weights) == len(own) > 3
        np.testing.assert_array_equal(weights[source, target], own["weight"])
        np.testing.assert_array_equal(probabilities[source, target], own["probability"])
        np.testing.assert_array_equal(probabilities[target, source], own["probability"] * ~own["directed"])


RESULTS = {
    "comparison": lambda adata: compare_groups(JointGES(), read_data(adata, "type", library_size="total")),
    "JESC": lambda adata: fitted(adata, JESC),
    "screen": lambda adata: fitted(adata, lambda: GIES("unknown", control=LABELS["g0"])),
    "no edges": lambda adata: fitted(adata, lambda: JointGES(1e9)),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_it_survives_a_file(adata, kind, tmp_path):
    to_anndata(RESULTS[kind](adata), adata, "networks")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    again = anndata.read_h5ad(tmp_path / "cells.h5ad")
    before, after = adata.uns["networks"], again.uns["networks"]
    assert set(before) == set(after) >= {"edges", "notes", "params"}
    assert before["edges"].to_csv() == after["edges"].to_csv()
    assert set(again.varp) == set(after["varp_keys"]["key"])


def test_a_new_result_replaces_the_last(adata):
    to_anndata(fitted(adata), adata)
    adata.obs["type"] = adata.obs["type"].map({label: group for group, label in LABELS.items()})
    to_anndata(fitted(adata), adata)
    assert {key[-2:] for key in adata.varp} == {"g0", "g1"}


def test_genes_are_found_in_a_column_of_var_or_named_as_lacking(adata):
    model = fitted(adata)
    with pytest.raises(InputError, match=r"lacks the variable\(s\) 'X11'"):
        to_anndata(model, adata[:, :11].copy())
    adata.var["symbol"], adata.var_names = adata.var_names, [f"ENSG{j}" for j in range(12)]
    to_anndata(model, adata)
    assert adata.var["pcalg_joint"].sum() == 10
