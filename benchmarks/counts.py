"""Networks from counts: accuracy, independent genes, differences and, with --large, a half million cells."""

import multiprocessing
import resource
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

from benchmarks.harness import Scorecard, clock
from benchmarks.workloads.counts import Counts, bulk, cells, latent, sequenced
from pcalg_joint import JointGES, differential_edges, read_data

SEEDS, NULL_SEEDS = range(1000, 1010), range(1000, 1020)
# Cells a group: the fewest true edges of 50, and the most false ones.
TARGETS = {500: (38, 8), 2000: (45, 10), 10_000: (45, 10)}
N_CHANGED = 5
CELLS, GENES, LINKED, CELLS_AT_ONCE = 500_000, 20_000, 1000, 10_000


def model() -> JointGES:
    return JointGES(engine="builtin", progress=False)


def pairs_of(edges: pd.DataFrame) -> set[frozenset[str]]:
    return set(map(frozenset, zip(edges["source"], edges["target"], strict=True)))


def true_pairs(data: Counts, first: int | None = None) -> set[frozenset[str]]:
    return set(map(frozenset, data.X.columns.to_numpy()[data.arcs[:first]].tolist()))


def true_and_false(make: Callable[[int], Counts], has_sizes: bool = True, logged: bool = False) -> np.ndarray:
    """Mean numbers of pairs that are joined in some group, rightly and wrongly."""
    found = []
    for data in map(make, SEEDS):
        X, sizes = np.log1p(data.X) if logged else data.X, data.library_size if has_sizes else None
        pairs = pairs_of(model().fit(X, data.y, library_size=sizes).edges_)
        found.append([len(pairs & true_pairs(data)), len(pairs - true_pairs(data))])
    return np.mean(found, axis=0)


def called(data: Counts) -> set[frozenset[str]]:
    table = differential_edges(
        model().set_params(resamples=0), data.X, data.y, library_size=data.library_size
    )
    return pairs_of(table[table["verdict"] == "differs"])


def accuracy(card: Scorecard) -> None:
    for n, (fewest, most) in TARGETS.items():
        true, false = true_and_false(partial(cells, n))
        card.at_least(f"cells({n}): true edges of 50", true, fewest)
        card.at_most(f"cells({n}): false edges", false, most)
        others = {
            "without library sizes": true_and_false(partial(cells, n), has_sizes=False),
            "negative binomial of size 10": true_and_false(partial(cells, n, dispersion=0.1)),
        }
        for name, (true, false) in others.items():
            card.note(f"    {name}: true", true)
            card.note(f"    {name}: false", false)


def independent_genes(card: Scorecard) -> None:
    designs = {
        "cells": partial(cells, 2000, n_edges=0),
        "sparse cells": partial(cells, 1000, p=300, n_edges=0, log_mean=(-2.5, 1.5), size_spread=0.6),
        "bulk": partial(bulk, 60, n_edges=0),
    }
    for name, make in designs.items():
        for form in ("raw", "log1p"):
            false = true_and_false(make, has_sizes=False, logged=form == "log1p")[1]
            card.at_most(f"independent genes, {name}, {form}: edges", false, 1)


def differences(card: Scorecard) -> None:
    fold = np.ones((2, 50))
    fold[1, ::4] = 3
    for name, change in {
        "3 times the depth": {"depth": [1, 3]},
        "a quarter 3 times as high": {"fold": fold},
    }.items():
        runs = sum(bool(called(cells(2000, seed, **change))) for seed in NULL_SEEDS)
        card.at_most(f"the same network, {name}: runs of 20 with a call", runs, 2)
    changed = [cells(2000, seed, changed=N_CHANGED) for seed in SEEDS]
    found = [len(called(data) & true_pairs(data, N_CHANGED)) for data in changed]
    card.at_least("changes of 0.4, 2,000 cells a group: power", np.mean(found) / N_CHANGED, 0.7)


def write_atlas(path: Path) -> None:
    """A sparse .h5ad with about 1,000 genes detected in each cell, a third of them among the linked ones."""
    import anndata

    rng, levels = np.random.default_rng(0), latent(LINKED, [CELLS // 2] * 2)
    means, blocks = rng.lognormal(-1, 0.8, LINKED), []
    for start in range(0, CELLS, CELLS_AT_ONCE):
        sizes = rng.lognormal(0, 0.28, CELLS_AT_ONCE)
        linked = rng.poisson(
            sizes[:, None] * means * np.exp(levels.X.to_numpy()[start : start + CELLS_AT_ONCE])
        )
        cell = np.repeat(np.arange(CELLS_AT_ONCE), rng.poisson(650 * sizes))
        entries = np.ones(len(cell), np.float32), (cell, rng.integers(GENES - LINKED, size=len(cell)))
        others = scipy.sparse.csr_matrix(entries, (CELLS_AT_ONCE, GENES - LINKED))
        blocks.append(scipy.sparse.hstack([scipy.sparse.csr_matrix(linked, dtype=np.float32), others], "csr"))
    obs = pd.DataFrame({"type": pd.Categorical(levels.y)}).rename(index=str)
    var = pd.DataFrame(index=[f"X{gene}" for gene in range(GENES)])
    del levels
    anndata.AnnData(scipy.sparse.vstack(blocks, "csr"), obs, var).write_h5ad(path)


def fit_atlas(path: Path) -> tuple[float, float, float, int, int]:
    """The seconds to read and to fit, the gigabytes at the peak, and the true and false edges."""
    warm = cells(300)
    model().fit(warm.X, warm.y)
    start = clock()
    data = read_data(path, "type", top=LINKED)
    read = clock()
    pairs = pairs_of(model().fit(data).edges_)
    fitted, peak = clock(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    truth = true_pairs(sequenced(latent(LINKED, [3, 3])))
    return read - start, fitted - read, peak, len(pairs & truth), len(pairs - truth)


def atlas(card: Scorecard) -> None:
    # Each step has a new process, so that the peak is the fit's own.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        pool.submit(write_atlas, Path(folder, "atlas.h5ad")).result()
        reading, fitting, peak, true, false = pool.submit(fit_atlas, Path(folder, "atlas.h5ad")).result()
    card.note("500,000 cells x 20,000 genes: reading the top 1,000", reading, "s")
    card.at_most("    reading and fitting", reading + fitting, 120, "s")
    card.at_most("    peak memory", peak, 8, "GB")
    card.note("    true edges of 1,000", true)
    card.note("    false edges", false)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with Scorecard("Counts") as scorecard:
        for part in [atlas] if "--large" in sys.argv else [accuracy, independent_genes, differences]:
            part(scorecard)
