"""Counts and single cells: 10x folders, library sizes, the choice of genes, and values that are logged."""

import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from pcalg_joint import InputError, read_data, transform
from pcalg_joint.data.files import h5ad
from pcalg_joint.errors import PcalgJointWarning

RNG = np.random.default_rng(0)
GENES = [f"G{j}" for j in range(120)]
TYPES = np.repeat(["B", "mono"], 300)
DEPTH = RNG.lognormal(0, 0.5, 600)
# Ten sparse genes vary, the first of them in monocytes only. The others, abundant or not, only follow depth.
LEVELS = np.r_[np.full(10, 1.0), np.geomspace(0.05, 200, 110)] * np.exp(
    RNG.normal(size=(600, 120)) * (np.arange(120) < 10)
)
LEVELS[TYPES == "B", 0] = 0
COUNTS = RNG.poisson(LEVELS * DEPTH[:, None])
BARCODES = [f"ACGT{i}-1" for i in range(600)]
SHEET = pd.DataFrame({"barcode": BARCODES, "type": TYPES})


def cells_of(values):
    anndata = pytest.importorskip("anndata")
    return anndata.AnnData(values, SHEET.set_index("barcode"), pd.DataFrame(index=GENES))


def write_tenx(folder, counts, features, prefix="", zipped=True):
    folder.mkdir(parents=True, exist_ok=True)
    opener, end = (gzip.open, ".gz") if zipped else (open, "")
    with opener(folder / f"{prefix}matrix.mtx{end}", "wb") as file:
        scipy.io.mmwrite(file, scipy.sparse.coo_matrix(counts.T))
    features.to_csv(folder / f"{prefix}{'features' if zipped else 'genes'}.tsv{end}", sep="\t", header=False)
    SHEET["barcode"][: len(counts)].to_csv(folder / f"{prefix}barcodes.tsv{end}", header=False, index=False)
    return folder


def test_a_tenx_folder_with_a_sheet_of_some_cells(tmp_path):
    kinds = ["Gene Expression"] * 119 + ["Antibody Capture"]
    features = pd.DataFrame({"symbol": ["G1", *GENES[1:]], "kind": kinds}).rename(index="E{}".format)
    data = read_data(write_tenx(tmp_path, COUNTS, features), "type", samples=SHEET[:9:-1])
    assert list(data.X) == ["G1_E0", "G1_E1", *GENES[2:-1]]
    np.testing.assert_array_equal(data.X, COUNTS[10:, :-1])
    assert (data.y.tolist(), data.sample_names.tolist()) == (list(TYPES[10:]), BARCODES[10:])


def test_a_tenx_folder_or_prefix_for_each_group(tmp_path):
    features = pd.DataFrame({"symbol": GENES})
    halves = {"B": COUNTS[:300], "mono": COUNTS[300:]}
    folders = [
        write_tenx(tmp_path / label / "outs/filtered", own, features, "", False)
        for label, own in halves.items()
    ]
    files = {
        label: write_tenx(tmp_path, own, features, f"{label}_") / f"{label}_matrix.mtx.gz"
        for label, own in halves.items()
    }
    for source in (folders, files):
        data = read_data(source)
        np.testing.assert_array_equal(data.X[GENES], COUNTS)
        assert data.y.tolist() == list(TYPES)
    with pytest.raises(InputError, match="holds several"):
        read_data(tmp_path)
    with pytest.raises(InputError, match=r"lists 119 features, but matrix.mtx.gz has 120"):
        read_data(write_tenx(tmp_path / "cut", COUNTS, features[1:]))


@pytest.mark.parametrize("method", [None, "log1p"])
@pytest.mark.parametrize("storage", ["table", "dense", "sparse", "dense on disk", "sparse on disk"])
def test_top_goes_by_biological_variance_and_depth_by_all_genes(tmp_path, monkeypatch, storage, method):
    source = pd.DataFrame(COUNTS, columns=GENES).assign(type=TYPES)
    if storage != "table":
        source = cells_of(scipy.sparse.csr_matrix(COUNTS) if "sparse" in storage else COUNTS)
    if "disk" in storage:
        monkeypatch.setitem(h5ad._MOST_BYTES_HELD, "plain", 0)
        source.write_h5ad(source := tmp_path / "t.h5ad")
    data = read_data(source, "type", top=10, transform=method, exclude="G50")
    assert list(data.X) == GENES[:10]
    np.testing.assert_allclose(data.X, COUNTS[:, :10] if method is None else np.log1p(COUNTS[:, :10]))
    assert np.corrcoef(data.library_size, DEPTH)[0, 1] > 0.99
    chosen = read_data(source, "type", variables=GENES[:2], groups="mono")
    np.testing.assert_array_equal(chosen.X, COUNTS[300:, :2])
    assert np.corrcoef(chosen.library_size, DEPTH[300:])[0, 1] > 0.99


def test_a_screens_targets_stay_beside_the_top():
    table = pd.DataFrame(COUNTS, columns=GENES).assign(guide=np.where(TYPES == "B", "NT", "G70_sg2"))
    assert list(read_data(table, "guide", top=10).X) == [*GENES[:10], "G70"]
    assert list(read_data(table.replace("G70_sg2", "G70+ cell"), "guide", top=10).X) == GENES[:10]


def test_library_sizes_may_be_a_column():
    data = read_data(
        pd.DataFrame(COUNTS[:, :3]).assign(type=TYPES, reads=DEPTH), "type", library_size="reads"
    )
    assert data.X.shape == (600, 3)
    np.testing.assert_array_equal(data.library_size, DEPTH)


@pytest.mark.parametrize("marked", [True, False])
def test_logged_cells_are_not_logged_again(tmp_path, marked):
    logged = np.log1p(COUNTS / (DEPTH[:, None] if marked else COUNTS.sum(axis=1, keepdims=True) / 1e4))
    cells = cells_of(scipy.sparse.csr_matrix(logged))
    cells.layers["counts"] = COUNTS
    cells.uns.update({"log1p": {"base": None}} if marked else {})
    cells.write_h5ad(tmp_path / "t.h5ad")
    for source in (cells, tmp_path / "t.h5ad"):
        data = read_data(source, "type", transform="log1p")
        np.testing.assert_array_equal(data.X, logged)
        assert "logarithms already" in data.notes[0]
        np.testing.assert_array_equal(
            read_data(source, "type", layer="counts", transform="log1p").X, np.log1p(COUNTS)
        )
    with pytest.warns(PcalgJointWarning, match="logarithms already"):
        np.testing.assert_array_equal(transform(cells, "log1p"), logged)


def test_transform_takes_cells():
    cells, table = cells_of(scipy.sparse.csr_matrix(COUNTS)), pd.DataFrame(COUNTS, BARCODES, GENES)
    pd.testing.assert_frame_equal(
        transform(cells, "log1p"),
        np.log1p(table),
        check_names=False,
        check_index_type=False,
        check_column_type=False,
    )
    np.testing.assert_array_equal(
        transform(cells, "rank-normal", "type"), transform(table, "rank-normal", TYPES)
    )
