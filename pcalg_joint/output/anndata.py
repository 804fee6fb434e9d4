"""A result written into an AnnData, where scanpy keeps its own."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pcalg_joint.errors import InputError, listed
from pcalg_joint.output.contents import contents_of

_MATRICES = ("weight", "probability")


def to_anndata(result: Any, adata: Any, key_added: str = "pcalg_joint") -> None:
    """Add a fit or an analysis to an AnnData, in place. An earlier result under the same key is replaced.

    ``adata.uns[key_added]`` gets every table of a results folder (``"edges"``, ``"differences"``, ...), the
    ``"notes"``, the settings as ``"params"``, and as ``"varp_keys"`` the names of the matrices in
    ``adata.varp``. Those are sparse, genes by genes, with the source in the row: ``<key>_weight_<group>`` and
    ``<key>_probability_<group>``. An undirected edge's probability stands both ways, and its weight in the
    direction that the table of edges gives. ``adata.var[key_added]`` marks the genes that were fitted.

    Parameters
    ----------
    result : fitted estimator or analysis
    adata : AnnData
        It must hold every variable of the result, in ``var_names`` or in one column of ``var``.
    key_added : str
    """
    if not hasattr(adata, "var_names"):
        raise InputError(f"to_anndata(result, adata) needs an AnnData, not {type(adata).__name__}.")
    contents = contents_of(result)
    edges, nodes = contents.networks.table, contents.networks.nodes
    edges = edges.astype({"source": str, "target": str, "group": str})
    place = dict(zip(nodes, _positions(nodes, adata.var), strict=True))
    matrices, keys = {}, []
    for number, label in enumerate(contents.networks.labels):
        own = edges[edges["group"] == label]
        for column in edges.columns.intersection(list(_MATRICES)):
            # HDF5 takes a slash for a folder, as in "CD4+/CD25 T".
            name = f"{key_added}_{column}_{label}".replace("/", "_")
            name = f"{name}_{number}" if name in matrices else name
            matrices[name] = _matrix(own, column, place, adata.n_vars)
            keys.append((label, column, name))

    earlier = adata.uns.get(key_added, {})
    for name in earlier["varp_keys"]["key"] if "varp_keys" in earlier else ():
        adata.varp.pop(name, None)
    adata.varp.update(matrices)
    adata.var[key_added] = np.isin(np.arange(adata.n_vars), list(place.values()))
    adata.uns[key_added] = {
        **{name.removesuffix(".csv"): _storable(table) for name, table in contents.tables.items()},
        "varp_keys": pd.DataFrame(keys, columns=["group", "value", "key"], dtype=object),
        "notes": np.array(contents.notes, dtype=object),
        "params": {
            name: value if isinstance(value, str | int | float) else repr(value)
            for name, value in contents.settings.items()
        },
    }


def _positions(names: list[str], var: pd.DataFrame) -> list[int]:
    for known in (var.index, *(var[column] for column in var)):
        text = pd.Index(np.asarray(known)).astype(str)
        if (counts := text.value_counts().reindex(names, fill_value=0)).all():
            if (counts > 1).any():
                raise InputError(
                    f"The AnnData has several variables named {listed(counts.index[counts > 1])}. "
                    "Call adata.var_names_make_unique() before reading it."
                )
            return text.get_indexer_for(pd.Index(names)).tolist()
    raise InputError(f"The AnnData lacks the variable(s) {listed(pd.Index(names).difference(var.index))}.")


def _matrix(edges: pd.DataFrame, column: str, place: dict[str, int], size: int) -> csr_matrix:
    if column == "probability":
        turned = edges[~edges["directed"]].rename(columns={"source": "target", "target": "source"})
        edges = pd.concat([edges, turned])
    ends = [[place[node] for node in edges[end]] for end in ("source", "target")]
    return csr_matrix((edges[column].to_numpy(float), tuple(ends)), shape=(size, size))


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """The table as an .h5ad file can hold it: numbers or text, under names without slashes."""
    stored = pd.DataFrame(index=pd.RangeIndex(len(table)))
    for number, (name, column) in enumerate(table.items()):
        key = str(name).replace("/", "_")
        values: Any = column.to_numpy()
        if values.dtype.kind not in "biuf":
            values = pd.Categorical.from_codes(*_coded(column))
        stored[f"{key}_{number}" if key in stored else key] = values
    return stored


def _coded(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, names = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    return codes, pd.Index(names, dtype=object)
