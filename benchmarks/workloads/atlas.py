"""A sparse h5ad file of single cells that is too large to make in memory."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

from benchmarks.workloads.counts import NOISE_VARIANCE, latent_network
from pcalg_joint.simulate import sample

N_VARYING = 1000
_CELLS_AT_ONCE = 10_000
# With the varying genes' counts, this gives a cell about 1,000 genes, as 10x does.
_OTHER_COUNTS = 600


def write_atlas(path: Path, n_cells: int, n_genes: int = 20_000, seed: int = 0) -> set[frozenset[str]]:
    """Write two types of cells, and give the true pairs. The first 1,000 genes form a `latent_network`."""
    import anndata.io
    import h5py

    rng = np.random.default_rng(seed)
    arcs, weights = latent_network(N_VARYING, rng)
    means = rng.lognormal(-0.7, 0.8, N_VARYING)
    shares = np.cumsum(rng.lognormal(0, 1.5, n_genes - N_VARYING))
    names = [f"G{gene}" for gene in range(n_genes)]
    obs = pd.DataFrame({"type": pd.Categorical.from_codes(np.arange(n_cells) % 2, ["B", "T"])})
    with h5py.File(path, "w") as store:
        anndata.io.write_elem(store, "obs", obs.rename(index=str))
        anndata.io.write_elem(store, "var", pd.DataFrame(index=names))
        for start in range(0, n_cells, _CELLS_AT_ONCE):
            n = min(_CELLS_AT_ONCE, n_cells - start)
            sizes = rng.lognormal(0, 0.28, n)
            levels = np.asarray(sample(N_VARYING, [n], arcs, weights, NOISE_VARIANCE, random_state=rng).X)
            varying = scipy.sparse.csr_matrix(rng.poisson(sizes[:, None] * means * np.exp(levels)))
            cells = np.repeat(np.arange(n), rng.poisson(_OTHER_COUNTS * sizes))
            genes = np.searchsorted(shares, rng.random(len(cells)) * shares[-1])
            others = scipy.sparse.csr_matrix((np.ones(len(cells)), (cells, genes)), (n, len(shares)))
            block = scipy.sparse.hstack([varying, others], "csr", np.float32)
            if start:
                anndata.io.sparse_dataset(store["X"]).append(block)
            else:  # The first block sets the size of the file's chunks.
                anndata.io.write_elem(store, "X", block)
    return {frozenset((names[source], names[target])) for source, target in arcs}
