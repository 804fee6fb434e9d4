"""Networks from counts: accuracy, factors, independent genes and differences. `atlas` measures speed."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Scorecard
from benchmarks.workloads.counts import Counts, bulk, cells, confounded_cells, hub_cells
from pcalg_joint import JointGES, differential_edges

SEEDS, TEST_SEEDS = range(1000, 1010), range(1000, 1020)
# Cells a group: the fewest true edges of 50, and the most false ones.
TARGETS = {500: (38, 8), 2000: (45, 10), 10_000: (45, 10)}
N_CHANGED = 5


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


def factors_and_hubs(card: Scorecard) -> None:
    fewest, most = TARGETS[2000]
    true, false = true_and_false(partial(confounded_cells, 2000))
    card.at_least("two strong factors: true edges of 50", true, fewest)
    card.at_most("two strong factors: false edges", false, most)
    others = {
        "two strong factors, log mean -1": partial(confounded_cells, 2000, log_mean=(-1, 0.8)),
        **{f"a hub of 20, log mean {m}": partial(hub_cells, 2000, log_mean=(m, 0.8)) for m in (1, 0, -1)},
    }
    for name, make in others.items():
        true, false = true_and_false(make)
        card.note(f"{name}: true", true)
        card.note(f"{name}: false", false)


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
        runs = sum(bool(called(cells(2000, seed, **change))) for seed in TEST_SEEDS)
        card.at_most(f"the same network, {name}: runs of 20 with a call", runs, 2)
    changed = [cells(2000, seed, changed=N_CHANGED) for seed in TEST_SEEDS]
    found = [len(called(data) & true_pairs(data, N_CHANGED)) for data in changed]
    card.at_least("changes of 0.4, 2,000 cells a group: power", np.mean(found) / N_CHANGED, 0.7)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with Scorecard("Counts") as scorecard:
        for part in (accuracy, factors_and_hubs, independent_genes, differences):
            part(scorecard)
