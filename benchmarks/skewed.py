"""The defaults on skewed and zero-heavy data, beside the same fits without the comparison with ranks."""

from collections.abc import Callable
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import typer

from benchmarks import workloads
from benchmarks.accuracy import mean_shd
from benchmarks.harness import Scorecard
from pcalg_joint import GIES, JointGES
from pcalg_joint.metrics import shd
from pcalg_joint.simulate import Simulation

# Variables, groups and rows in each.
SHAPES = [
    (5, 1, 10),
    (100, 1, 10),
    (100, 50, 20),
    (500, 8, 100),
    (2000, 2, 100),
    (200, 2, 1000),
    (20, 2, 10_000),
]
# With fewer rows some columns are copies of each other by chance, and the table is refused.
LEAST_ROWS = {"Poisson": 20, "70% zeros, log1p": 100, "90% zeros": 100, "98% zeros, log1p": 1000}
# Each with the rows of its smallest group.
DESIGNS: dict[str, tuple[Callable[[int], Simulation], int]] = {
    "3 groups of 200": (partial(workloads.paper, 100, 3, 600, 30), 200),
    "8 groups of 15": (partial(workloads.paper, 100, 8, 120, 30), 15),
    "dense": (workloads.dense, 500),
    "GIES": (lambda seed: workloads.interventional(100, 10, 100, 200, seed=seed), 100),
}


def false_edges(kind: str, shape: tuple[int, int, int], seed: int) -> dict[str, int]:
    p, n_groups, rows = shape
    data = workloads.with_noise(kind, workloads.noise(p, [rows] * n_groups, seed), seed)
    models = JointGES(engine="builtin"), GIES(data.targets, engine="builtin")
    return {type(model).__name__: model.fit(data.X, data.y).graph_.n_edges for model in models}


def errors(data: Simulation) -> float:
    if any(data.targets.values()):
        return shd(GIES(data.targets, engine="builtin").fit(data.X, data.y).graph_, data.graph)
    return mean_shd(JointGES(engine="builtin").fit(data.X, data.y).graphs_, data)


def main(seeds: int = 10, first_seed: int = 70_000) -> None:
    chosen = range(first_seed, first_seed + seeds)
    blind = partial(patch, "pcalg_joint.pipeline.run.looks_gaussian", return_value=True)
    with Scorecard("The defaults on skewed data") as card:
        for kind in workloads.SKEWED:
            shapes = [shape for shape in SHAPES if shape[2] >= LEAST_ROWS.get(kind, 0)]
            counts = [
                pd.DataFrame(false_edges(kind, shape, seed) for seed in chosen).mean() for shape in shapes
            ]
            for name, worst in pd.DataFrame(counts).max().items():
                card.at_most(f"{kind}: {name}'s false edges in the worst shape", worst, 1)
        with blind():
            counts = [false_edges("lognormal", (500, 8, 100), seed)["JointGES"] for seed in chosen]
        card.note("lognormal, p = 500, K = 8: false edges without ranks", np.mean(counts))
        for kind, (name, (design, rows)) in product(workloads.SKEWED, DESIGNS.items()):
            if rows >= LEAST_ROWS.get(kind, 0):
                tables = [workloads.with_noise(kind, design(seed), seed) for seed in chosen]
                card.note(f"{kind}, {name}: SHD", np.mean(list(map(errors, tables))))
                with blind():
                    card.note(f"{kind}, {name}: SHD without ranks", np.mean(list(map(errors, tables))))


if __name__ == "__main__":
    typer.run(main)
