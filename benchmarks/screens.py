"""How GIES does on perturbation screens: python -m benchmarks.screens [PART ...].

The parts are directions, targets, prediction, hard, real, scale and scale_counts. The real data are read
from the folder that PCALG_JOINT_DATA names.
"""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import workloads
from benchmarks.workloads.counts import sequenced
from benchmarks.workloads.screens import CONTROL, KNOCK_DOWN, in_batches, pairs, screen
from pcalg_joint import GIES, Graph
from pcalg_joint.metrics import shd
from pcalg_joint.simulate import Simulation

SEEDS = range(9300, 9310)
SCREENS: dict[str, dict[str, float]] = {
    "screen": {},
    "escapers": {"escapers": 0.2},
    "stress": {"stress": 0.15},
    "both": {"escapers": 0.2, "stress": 0.15},
}

Row = dict[str, Any]


def fitted(data: Simulation, seed: int, as_counts: bool, targets: str = "labels", **settings: Any) -> GIES:
    model = GIES(targets, control=CONTROL, counts=as_counts, **settings)
    if not as_counts:
        return model.fit(data.X, data.y)
    counts = sequenced(data, seed)
    return model.fit(counts.X, counts.y, library_size=counts.library_size)


def tally(graph: Graph, truth: Graph) -> Row:
    true = set(truth.directed_edges)
    right = sum(edge in true for edge in graph.directed_edges)
    wrong = sum(edge[::-1] in true for edge in graph.directed_edges)
    lines = sum(edge in true or edge[::-1] in true for edge in graph.undirected_edges)
    return {"right": right, "reversed": wrong, "lines": lines, "false": graph.n_edges - right - wrong - lines}


def each_screen(designs: dict[str, Callable[[int], Simulation]]) -> Iterator[tuple[Row, Simulation, int]]:
    for name, design in designs.items():
        for as_counts in (False, True):
            for seed in SEEDS:
                yield {"design": name, "counts": as_counts}, design(seed), seed


def screens(*names: str) -> dict[str, Callable[[int], Simulation]]:
    return {name: partial(screen, **SCREENS[name]) for name in names or SCREENS}


def directions() -> Iterator[Row]:
    """Right, reversed: 28.5, 0.6 of 30 (1.5 in all if failed); 57, 2 of 60, with 4 false (12 as counts)."""
    for row, data, seed in each_screen({"pairs": pairs, "failed": partial(pairs, effect=0.0), **screens()}):
        yield row | tally(fitted(data, seed, row["counts"]).graph_, data.dag)


def targets() -> Iterator[Row]:
    """Of 50 unknown targets: 47.5 found and at most 5 false, in 0.28 s."""
    fitted(screen(), 0, True, "unknown", resamples=0)  # loads the compiled code
    for row, data, seed in each_screen(screens()):
        started = time.process_time()
        found = fitted(data, seed, row["counts"], "unknown", resamples=0).targets_
        right = sum(label in own for label, own in found.items())
        false = sum(map(len, found.values())) - right
        yield row | {"found": right, "false": false, "seconds": time.process_time() - started}


def prediction() -> Iterator[Row]:
    """For genes never perturbed, shifts of the other genes: r of 0.9, and a slope from 0.8 to 1.25."""
    for row, data, seed in each_screen(screens("screen", "both")):
        model, genes = fitted(data, seed, row["counts"]), data.X.columns
        effects = KNOCK_DOWN * np.linalg.inv(np.eye(len(genes)) - data.weights(CONTROL))
        table = pd.concat(
            model.predict_shift({gene: KNOCK_DOWN}, interval=0.95).assign(true=true).drop(gene)
            for gene, true in zip(genes, effects, strict=True)
            if gene not in data.labels
        )
        moved = table[table["true"].abs() > 1e-9]
        yield row | {
            "r": table["shift"].corr(table["true"]),
            "slope": np.polyfit(table["true"], table["shift"], 1)[0],
            "in 95% interval": moved["true"].between(moved["low"], moved["high"]).mean(),
        }


def hard() -> Iterator[Row]:
    """SHD under hard interventions: no more than that of version 0.1.0, which is told that they are hard."""
    methods: dict[str, dict[str, Any]] = {
        "default": {},
        "single fit": {"resamples": 0},
        "0.1.0": {"center": "condition", "resamples": 0, "factors": 0, "engine": "builtin"},
    }
    designs = {
        "5 targets of 30": partial(workloads.interventional, 30, 5, 200, 200, 1),
        "20 of 30, 4 at once": partial(workloads.interventional, 30, 20, 200, 200, 4),
        "50 of 100, 20 rows": partial(workloads.interventional, 100, 50, 20, 1000, 1),
    }
    for name, design in designs.items():
        for spread in (0.0, 1.0):
            for seed in range(SEEDS[0], SEEDS[0] + 60):
                data = in_batches(design(seed), spread, seed)
                for method, settings in methods.items():
                    graph = GIES(data.targets, **settings).fit(data.X, data.y).graph_
                    row = {"design": name, "batch shifts": bool(spread), "method": method}
                    yield row | {"SHD": shd(graph, data.graph)} | tally(graph, data.dag)


def real() -> Iterator[Row]:
    """Sachs: an SHD of at most 14. Chamber: red, green and blue are found unaided."""
    folder = Path(os.environ["PCALG_JOINT_DATA"])
    files = {"sachs": ("data.csv", "truth_consensus_18.csv"), "chamber": ("data.csv.gz", "truth.csv")}
    for name, (values, edges) in files.items():
        X = pd.read_csv(folder / name / values)
        y, X = X["condition"], X.drop(columns="condition").pipe(np.log if name == "sachs" else np.positive)
        truth = Graph(X.columns, pd.read_csv(folder / name / edges).to_numpy()[:, :2].tolist())
        listed = pd.read_csv(folder / name / "targets.csv", keep_default_na=False).to_numpy()
        named = {condition: [target] if target else [] for condition, target in listed}
        for how, given in {"named": named, "unknown": "unknown"}.items():
            model = GIES(given, control=listed[0, 0]).fit(X, y)
            right = sum(len({*own} & {*named[label]}) for label, own in model.targets_.items())
            found = {"targets": right, "others": sum(map(len, model.targets_.values())) - right}
            errors = {"SHD": shd(model.graph_, truth)} | tally(model.graph_, truth)
            yield {"design": f"{name}, {how}"} | errors | found


def scale(as_counts: bool = False) -> Iterator[Row]:
    """1,000 genes, 1,000 guides and 100,000 cells: 60 s and 6 GB. Memory is the whole process's peak."""
    data = screen(SEEDS[0], p=1000, n_guides=1000, cells=95, controls=5000, **SCREENS["both"])
    table, dag, sizes = data.X, data.dag, None
    if as_counts:
        table, sizes = attrgetter("X", "library_size")(sequenced(data, SEEDS[0]))
    labels, started, clock = data.y, time.process_time(), time.perf_counter()
    del data
    model = GIES("labels", control=CONTROL).fit(table, labels, library_size=sizes)
    times = {"CPU seconds": time.process_time() - started, "seconds": time.perf_counter() - clock}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    yield {"design": "largest"} | times | {"GB": peak / 2**20} | tally(model.graph_, dag)


def scale_counts() -> Iterator[Row]:
    """The largest screen as counts: 60 s and 6 GB."""
    return scale(as_counts=True)


PARTS = {part.__name__: part for part in (directions, targets, prediction, hard, real, scale, scale_counts)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        table = pd.DataFrame(PARTS[name]())
        keys = list(table.select_dtypes(exclude="number"))
        print(f"\n{PARTS[name].__doc__}\n{table.groupby(keys, sort=False).mean().round(2).to_string()}")
