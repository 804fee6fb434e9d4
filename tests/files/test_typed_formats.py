"""Parquet, data frames and AnnData carry types and indexes of their own, which must not change the result."""

import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse

from pcalg_joint import InputError, read_data
from tests.files.samples import assert_reads_as, table_t

T = table_t(rows=20, labels=("0", "10"))
T.iloc[:, 1:] = (T.iloc[:, 1:] * 64).round() / 64  # exact in every type of float
COUNTS = T.assign(**{name: (T[name].abs() * 16).round() for name in "ABCD"})
CODES = T["subtype"].astype(int)
LABELS = {
    "integers": CODES,
    "nullable integers": CODES.astype("Int8"),
    "floats": CODES.astype("float32"),
    "categories of integers": CODES.astype("category"),
    "categories of floats": CODES.astype(float).astype("category"),
    "unused categories": pd.Categorical(T["subtype"], ["10", "spare", "0"], ordered=True),
}


def in_memory_and_on_disk(folder, frame):
    frame.to_parquet(folder / "t.parquet")
    return frame, folder / "t.parquet"


@pytest.mark.parametrize("kind", LABELS)
def test_labels_of_any_type(tmp_path, kind):
    for source in in_memory_and_on_disk(tmp_path, T.assign(subtype=LABELS[kind])):
        data = read_data(source, "subtype")
        assert_reads_as(data, T)
        assert list(data.y.cat.categories) == ["0", "10"]


@pytest.mark.parametrize(
    ("table", "dtype"),
    [
        *((T, dtype) for dtype in ("float16", "float32", "Float32", "double[pyarrow]", "string")),
        *((COUNTS, dtype) for dtype in ("uint8", "Int64", "int32[pyarrow]")),
    ],
)
def test_values_of_any_type(tmp_path, table, dtype):
    for source in in_memory_and_on_disk(tmp_path, table.astype(dict.fromkeys("ABCD", dtype))):
        assert_reads_as(read_data(source, "subtype"), table)


def test_nulls_are_missing(tmp_path):
    holed = COUNTS.astype({"subtype": "category", "A": "Int64"})
    holed.loc[3, ["subtype", "A"]] = None
    for source in in_memory_and_on_disk(tmp_path, holed):
        data = read_data(source, "subtype")
        assert np.flatnonzero(data.X["A"].isna()).tolist() == np.flatnonzero(data.y.isna()).tolist() == [3]


def test_an_index_may_hold_the_groups_and_the_sample_ids(tmp_path):
    ids = np.arange(40) * 13 % 41 + 10**11
    sheet = pd.DataFrame({"tumour": ids.astype(float), "subtype": T["subtype"]})[::-1]
    for source in in_memory_and_on_disk(tmp_path, T.assign(tumour=ids).set_index(["tumour", "subtype"])):
        assert_reads_as(read_data(source, "subtype"), T)
    for source in in_memory_and_on_disk(tmp_path, T.iloc[:, 1:].set_axis(ids)):
        assert_reads_as(read_data(source, "subtype", samples=sheet), T)
    for source in in_memory_and_on_disk(tmp_path, T.iloc[:, 1:].set_axis(ids.astype(str)).T):
        assert_reads_as(read_data(source, "subtype", samples=sheet), T)


def cells_of(values, labels):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"subtype": labels, "n_counts": np.arange(40.0), "ok": True}).rename(index=str)
    return anndata.AnnData(values, obs, pd.DataFrame(index=list("ABCD")))


@pytest.mark.parametrize("kind", LABELS)
def test_anndata_labels_of_any_type(tmp_path, kind):
    cells = cells_of(scipy.sparse.csc_array(COUNTS.iloc[:, 1:].to_numpy(np.int32)), LABELS[kind])
    cells.write_h5ad(tmp_path / "t.h5ad", compression="gzip")
    for source in (cells, cells[:, :], tmp_path / "t.h5ad"):
        assert_reads_as(read_data(source, "subtype"), COUNTS)


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_matrix])
def test_the_raw_matrix_has_variables_of_its_own(tmp_path, storage):
    cells = cells_of(storage(T.iloc[:, 1:].to_numpy(np.float32)), T["subtype"])
    with pytest.raises(InputError, match="Unknown layer 'raw'"):
        read_data(cells, "subtype", layer="raw")
    cells.raw = cells
    cells = cells[:, ["D", "A"]].copy()
    cells.write_h5ad(tmp_path / "t.h5ad")
    backed = pytest.importorskip("anndata").read_h5ad(tmp_path / "t.h5ad", backed="r")
    for source in (cells, backed, tmp_path / "t.h5ad"):
        assert_reads_as(read_data(source, "subtype"), T[["subtype", "D", "A"]])
        assert_reads_as(read_data(source, "subtype", layer="raw"), T)


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.dictionary(pa.int32(), pa.binary())])
def test_parquet_labels_as_bytes_and_ids_as_uuids(tmp_path, kind):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(i)) for i in range(40)]
    stored = pa.array([one.bytes for one in ids], pa.uuid() if hasattr(pa, "uuid") else pa.binary(16))
    labels = pa.array([label.encode() for label in T["subtype"]], kind)
    table = pa.table({"subtype": labels, "key": stored, **{name: T[name] for name in "ABCD"}})
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
    assert_reads_as(read_data(tmp_path / "t.parquet", "subtype"), T)
    sheet = pd.DataFrame({"sample": map(str, ids), "arm": T["subtype"]})[::-1]
    assert_reads_as(read_data(tmp_path / "t.parquet", "arm", samples=sheet, exclude="subtype"), T)
