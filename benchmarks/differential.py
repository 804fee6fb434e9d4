"""False discoveries and power of differential_edges, in simulations and on real data with shuffled labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import typer

from benchmarks.harness import Scorecard
from benchmarks.real_data import read_real
from pcalg_joint.analysis.differential import differential_edges
from pcalg_joint.estimators.joint_ges import JointGES
from pcalg_joint.simulate import Simulation, erdos_renyi_size, random_arcs, random_weights, sample

N_VARIABLES = 100
N_SHIFTED = 10


def shifted(
    sizes: Sequence[int], seed: int, n_shifted: int = N_SHIFTED, t: float | None = None
) -> Simulation:
    """The paper's core with one set of weights, but for some edges that one group has 0.5 higher or lower."""
    rng = np.random.default_rng([seed, len(sizes)])
    arcs = random_arcs(N_VARIABLES, erdos_renyi_size(N_VARIABLES, None, rng), rng)
    weights = np.tile(random_weights(len(arcs), rng), (len(sizes), 1))
    groups = rng.integers(len(sizes), size=n_shifted)
    weights[groups, np.arange(n_shifted)] += rng.choice([-0.5, 0.5], n_shifted)
    return sample(N_VARIABLES, sizes, arcs, weights, degrees_of_freedom=t, random_state=rng)


def false_share_and_power(data: Simulation, table: pd.DataFrame) -> tuple[float, float]:
    """Over unordered pairs. A call on a non-edge is false."""
    changed = {frozenset(data.X.columns[arc]) for arc in data.arcs[np.ptp(data.coefficients, axis=0) > 0]}
    calls = set(map(frozenset, table.loc[table["verdict"] == "differs", ["source", "target"]].to_numpy()))
    return len(calls - changed) / max(len(calls), 1), len(calls & changed) / max(len(changed), 1)


def simulated(designs: Sequence[Simulation]) -> np.ndarray:
    tables = (differential_edges(JointGES(), data.X, data.y, fdr=0.1, n_jobs=-1) for data in designs)
    return np.mean([false_share_and_power(*pair) for pair in zip(designs, tables, strict=True)], axis=0)


def share_with_a_call(X: pd.DataFrame, y: np.ndarray, seeds: range) -> float:
    shuffles = (np.random.default_rng(seed).permutation(y) for seed in seeds)
    return np.mean([(differential_edges(JointGES(), X, each)["q_value"] <= 0.05).any() for each in shuffles])


def main(first_seed: int = 0) -> None:
    seeds = range(first_seed, first_seed + 50)
    with Scorecard("Differential edges") as card:
        for n_groups in (2, 4):
            rate, power = simulated([shifted([300] * n_groups, seed) for seed in seeds])
            card.at_most(f"K = {n_groups}: false discovery rate at nominal 0.1", rate, 0.12)
            card.at_least(f"K = {n_groups}: power", power, 0.8)
        for name, sizes, t in (("t(4) noise", [300, 300], 4), ("60 and 540 rows", [60, 540], None)):
            rate, power = simulated([shifted(sizes, seed, t=t) for seed in seeds])
            card.note(f"{name}: false discovery rate", rate)
            card.note(f"{name}: power", power)
        rate, _ = simulated([shifted([300] * 4, seed, n_shifted=0) for seed in seeds])
        card.note("K = 4, only the noise differs: share with any call", rate)

        shuffles = range(first_seed, first_seed + 100)
        ovarian, sachs = read_real("ovarian"), read_real("sachs")
        if ovarian is None or sachs is None:
            return
        cells, split = sachs[0][sachs[1] == "cd3cd28"], np.repeat([0, 1], [100, 753])
        for name, (X, y) in {
            "ovarian, shuffled": ovarian,
            "Sachs, logged, 100 against 753": (np.log(cells), split),
            "Sachs, raw, 100 against 753": (cells, split),
        }.items():
            card.at_most(f"{name}: share with any call at 0.05", share_with_a_call(X, y, shuffles), 0.1)


if __name__ == "__main__":
    typer.run(main)
