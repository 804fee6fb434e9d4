"""Fits under hidden factors beside the same rows without them, what the stage costs, and real factors."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.linear_model import LinearRegression

from benchmarks import bioconductor, workloads
from benchmarks.accuracy import OTHER_SHARING, mean_shd
from benchmarks.harness import Scorecard, best_time
from benchmarks.workloads.factors import (
    KINDS,
    adjusted,
    confounded,
    few_variables,
    modules,
    purity,
    regulators,
)
from pcalg_joint import JointGES
from pcalg_joint.simulate import Simulation

# Variables, factors, the share of the variables that each touches, and their kind.
DESIGNS = [
    *((p, q, density, "shared") for p in (100, 500) for q, density in ((1, 1.0), (3, 1.0), (5, 0.3))),
    *((100, 3, 1.0, kind) for kind in KINDS[1:]),
]
FACTOR_FREE: dict[str, Callable[[int], Simulation]] = {
    "paper, K = 3": partial(workloads.paper, 100, 3, 600, 30),
    "paper, K = 8": partial(workloads.paper, 100, 8, 600, 60),
    **OTHER_SHARING,
    "unrelated": workloads.unrelated,
    "dense": workloads.dense,
    "many small": workloads.many_small,
    "10 variables": few_variables,
}
# For variables, groups and rows: how the table is adjusted, its factors, and the components removed.
_USUAL = [("centred", 0, 0), ("gene score", 0, 0), *(("components", 3, count) for count in (3, 10, 20))]
ADJUSTED = {
    (100, 1, 600): _USUAL,
    (100, 3, 600): _USUAL,
    (500, 3, 600): [("components", 3, 15)],
    (1000, 2, 400): [("components", 3, 30)],
}


def fit(data: Simulation, factors: int | str = "auto") -> JointGES:
    return JointGES(factors=factors, engine="builtin").fit(data.X, data.y)


def error(data: Simulation, factors: int | str = "auto") -> float:
    return mean_shd(fit(data, factors).graphs_, data)


def with_factors(card: Scorecard, seeds: range) -> None:
    floors = {p: np.mean([error(workloads.paper(p, 3, 600, 30, s), 0) for s in seeds]) for p in (100, 500)}
    for p, q, density, kind in DESIGNS:
        found = [error(confounded(workloads.paper(p, 3, 600, 30, s), q, density, kind, s)) for s in seeds]
        name = f"SHD, p = {p}, {q} {kind}, density {density:g} (floor {floors[p]:.1f})"
        card.at_most(name, np.mean(found), round((1.5 if density == 1 else 2.5) * floors[p] + 3, 1))
    tall = [workloads.paper(100, 3, 10_000, 30, seed) for seed in seeds]
    floor = np.mean([error(data, 0) for data in tall])
    found = [error(confounded(data, 5, 0.3, seed=seed)) for seed, data in zip(seeds, tall, strict=True)]
    card.at_most(
        f"SHD, 10,000 rows, 5 shared, density 0.3 (floor {floor:.1f})", np.mean(found), 2.5 * floor + 3
    )
    floor = np.mean([error(modules(seed, loading=0)) for seed in seeds])
    found = [error(modules(seed, sizes=(10, 20, 30))) for seed in seeds]
    card.at_most(f"SHD, three tight modules (floor {floor:.1f})", np.mean(found), round(1.5 * floor + 3, 1))
    card.at_most("purity: edges", np.mean([fit(purity(seed)).graph_.n_edges for seed in seeds]), 1)


def without_factors(card: Scorecard, seeds: range) -> None:
    for name, design in FACTOR_FREE.items():
        # Where no factor is found, the fit is the very same.
        misled = [data for data in map(design, seeds) if JointGES().prepared(data.X, data.y).factors.n]
        card.at_most(
            f"{name}: SHD added", sum(error(data) - error(data, 0) for data in misled) / len(seeds), 0.5
        )
    for q in 0, 2:
        tables = [confounded(regulators(seed), q, seed=seed) for seed in seeds]
        kept = [len(_pairs(fit(data).dag_.arcs) & _pairs(data.arcs)) / len(data.arcs) for data in tables]
        card.at_least(f"two regulators and {q} factors: share of edges kept", np.mean(kept), 0.95)


def _pairs(arcs: np.ndarray) -> set[frozenset[int]]:
    return set(map(frozenset, arcs.tolist()))


def adjusted_tables(card: Scorecard, seeds: range) -> None:
    for (p, n_groups, n), adjustments in ADJUSTED.items():
        tables = [workloads.paper(p, n_groups, n, 30 * (n_groups > 1), seed) for seed in seeds]
        name = f"SHD, {p} variables, {n_groups} x {n // n_groups} rows"
        card.note(f"{name}: the floor", np.mean([error(data, 0) for data in tables]))
        for how, q, count in adjustments:
            found = [error(adjusted(confounded(data, q), how, count)) for data in tables]
            card.note(f"{name}: {count or ''} {how}", np.mean(found))


def speed(card: Scorecard, seeds: range) -> None:
    def judge(name: str, tables: list[Simulation], bound: float) -> None:
        on, off = (
            sum(best_time(partial(fit, data, n), 2, warm_up=False) for data in tables) for n in ("auto", 0)
        )
        card.at_most(f"time over that with factors=0: {name}", on / off, bound)

    for name, design in {**FACTOR_FREE, "p = 1,000": partial(workloads.paper, 1000, 3, 600, 300)}.items():
        judge(name, [design(seed) for seed in seeds], 1.5)
    for p in 100, 500:
        tables = [confounded(workloads.paper(p, 3, 600, 30, seed), 3, seed=seed) for seed in seeds]
        judge(f"p = {p}, 3 factors", tables, 1)


def real_data() -> None:
    """The ovarian data are read from the folder that PCALG_JOINT_DATA names."""
    values, sheet = bioconductor.bladder(2000)
    scores = _describe("bladderbatch", values, None, sheet[["batch", "cancer"]])
    batches = pd.get_dummies(sheet["batch"].loc[scores.index]).astype(float)
    chance = scores.shape[1] / (len(scores) - 1)
    recovered = LinearRegression().fit(scores, batches).score(scores, batches)
    print(f"The factors explain {recovered:.0%} of the batches, and chance {chance:.0%}.")
    values, sheet = bioconductor.leukaemia(2000)
    _describe("ALL", values, sheet["lineage"], sheet[["sex", "age", "BT", "mol.biol", "kinet"]])
    if folder := os.environ.get("PCALG_JOINT_DATA"):
        values = pd.read_csv(Path(folder) / "ovarian" / "data.csv")
        _describe("ovarian", values, values.pop("group"), values[[]])


def _describe(name: str, values: pd.DataFrame, labels: pd.Series | None, sheet: pd.DataFrame) -> pd.DataFrame:
    factors = JointGES().prepared(values, labels).factors
    print(f"\n{name}: {factors.by_group}\n{factors.table().round(3).to_string(index=False)}")
    if len(sheet.columns):
        print(factors.association(sheet).query("p_value < 0.001").to_string(index=False))
    return factors.scores


def main(seeds: int = 5, first_seed: int = 70_000, parts: str = "with,without,adjusted,speed,real") -> None:
    chosen, asked = range(first_seed, first_seed + seeds), parts.split(",")
    checks = {"with": with_factors, "without": without_factors, "adjusted": adjusted_tables, "speed": speed}
    with Scorecard("Hidden factors") as card:
        for name, check in checks.items():
            if name in asked:
                check(card, chosen)
        if "real" in asked:
            real_data()


if __name__ == "__main__":
    typer.run(main)
