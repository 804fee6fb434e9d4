"""Error rates and power of compare_groups: ``python -m benchmarks.differential [PART ...]``."""

import os
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from benchmarks.bioconductor import leukaemia
from benchmarks.harness import Scorecard
from benchmarks.real_data import read_real
from benchmarks.workloads.counts import cells, confounded_cells
from benchmarks.workloads.differences import diffuse, few_noises, shifted, uneven_noise
from benchmarks.workloads.factors import confounded, purity
from benchmarks.workloads.samples import Study, donors, gaps, mutation, paired
from pcalg_joint import JointGES, Knowledge, compare_groups
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.simulate import Simulation

Design = Callable[[int], Simulation | Study]


def called(table: pd.DataFrame) -> set[frozenset]:
    return set(map(frozenset, table.loc[table["verdict"] == "differs", ["source", "target"]].to_numpy()))


def outcome(data: Simulation | Study, fdr: float, **settings: Any) -> dict[str, float]:
    """Edges count as unordered pairs, and a call on a non-edge is false. A variable may be either end."""
    data, subject = data if isinstance(data, Study) else (data, None)
    model, depth = JointGES(engine="builtin", **settings), getattr(data, "library_size", None)
    result = compare_groups(model, data.X, data.y, subject=subject, library_size=depth, fdr=fdr)
    arcs = data.X.columns.to_numpy()[data.arcs[np.ptp(data.coefficients, axis=0) > 0]]
    changed, calls = set(map(frozenset, arcs)), called(result.edges)
    variables = set(result.variables.query("verdict == 'differs'")["node"])
    return {
        "fdr": len(calls - changed) / max(len(calls), 1),
        "power": len(calls & changed) / max(len(changed), 1),
        "any": bool(calls),
        "variables_fdr": len(variables - set(arcs.ravel())) / max(len(variables), 1),
        "variables_power": len(variables & set(arcs[:, 1])) / max(len(set(arcs[:, 1])), 1),
        "programme": (result.programmes["verdict"] == "differs").any(),
        "network": result.network_p_value <= 0.05,
    }


def mean(design: Design, seeds: Iterable[int], fdr: float = 0.1, **settings: Any) -> pd.Series:
    return pd.DataFrame([outcome(design(seed), fdr, **settings) for seed in seeds]).mean()


def plain(card: Scorecard, seeds: range) -> None:
    for name, design, least_power in (
        ("300 + 300 rows", partial(shifted, [300] * 2), 0.8),
        ("4 x 300 rows", partial(shifted, [300] * 4), 0.8),
        ("t(4) noise", partial(shifted, [300] * 2, t=4), 0),
        ("60 + 540 rows", partial(shifted, [60, 540]), 0),
        ("100 + 100 rows, uneven noise", partial(uneven_noise, 100), 0),
    ):
        found = mean(design, seeds)
        card.at_most(f"{name}: FDR at 0.1", found.fdr, 0.12)
        judge = partial(card.at_least, target=least_power) if least_power else card.note
        judge(f"{name}: power", found.power)
        card.at_most(f"{name}: FDR of variables", found.variables_fdr, 0.12)
        card.note(f"{name}: power for variables", found.variables_power)
    found = mean(partial(shifted, [300] * 4, n_shifted=0), seeds, 0.05)
    card.at_most("only the noise differs: any call at 0.05", found["any"], 0.1)
    card.at_most("only the noise differs: whole network", found.network, 0.1)
    found = mean(partial(few_noises, 300), seeds, 0.05)
    card.at_most("only a tenth of the noises differ: any call at 0.05", found["any"], 0.1)
    found = mean(partial(diffuse, 100), seeds, 0.05)
    card.note("every weight differs a little: any call at 0.05", found["any"])
    card.note("every weight differs a little: whole network", found.network)


def factors(card: Scorecard, seeds: range) -> None:
    found = mean(purity, seeds, 0.05)
    card.at_most("purity: any call", found["any"], 0.1)
    card.at_least("purity: its programme is called", found.programme, 0.9)
    found = mean(partial(confounded_cells, 2000, depth=[1, 3]), seeds, 0.05)
    card.at_most("2 factors in cells, 3 times the depth: any programme", found.programme, 0.1)
    free = mean(partial(shifted, [300] * 2), seeds)
    found = mean(lambda seed: confounded(shifted([300] * 2, seed), 3, seed=seed), seeds)
    card.at_most("3 factors: FDR at 0.1", found.fdr, 0.12)
    card.at_least("3 factors: share of the power without them", found.power / free.power, 0.9)


def counts(card: Scorecard, seeds: range) -> None:
    fold = np.where([[False], [True]] & (np.arange(50) % 4 == 0), 3, 1)
    for name, change in {
        "3 times the depth": {"depth": [1, 3]},
        "a quarter 3 times as high": {"fold": fold},
    }.items():
        card.at_most(f"{name}: any call", mean(partial(cells, 2000, **change), seeds, 0.05)["any"], 0.1)
    found = mean(partial(cells, 2000, changed=5), seeds, 0.05)
    card.at_least("2,000 cells, changes of 0.4: power", found.power, 0.7)
    card.note("2,000 cells, changes of 0.4: FDR at 0.05", found.fdr)


def samples(card: Scorecard, seeds: range) -> None:
    card.at_most("5 + 5 donors: any call", mean(donors, seeds, 0.05)["any"], 0.1)
    card.at_least(
        "5 + 5 donors, shifts of 0.5: power", mean(partial(donors, shift=0.5), seeds, 0.05).power, 0.7
    )
    card.at_most("100 pairs: any call", mean(paired, seeds, 0.05)["any"], 0.1)
    card.note("100 pairs, shifts of 0.3: power", mean(partial(paired, shift=0.3), seeds).power)
    unpaired = mean(lambda seed: paired(seed, shift=0.3).data, seeds, replicates=False)
    card.note("the same without the pairing", unpaired.power)
    for kind in ("random", "lowest", "uneven"):
        found = mean(lambda seed, kind=kind: gaps(shifted([300] * 2, seed), 0.2, kind, seed), seeds)
        card.at_most(f"20% missing, {kind}: FDR at 0.1", found.fdr, 0.12)
        card.note(f"20% missing, {kind}: power", found.power)
    model = JointGES(knowledge=Knowledge(tiers=[["x"], ["m"]]))
    calls = [bool(called(compare_groups(model, *mutation(seed)).edges)) for seed in seeds]
    card.at_most("mutation: any call", np.mean(calls), 0.1)


def shuffled(card: Scorecard, seeds: range) -> None:
    for name, (X, y, subject) in real_cohorts().items():
        units = pd.factorize(np.arange(len(y)) if subject is None else subject)[0]
        labels = y[np.unique(units, return_index=True)[1]]
        each = [y, *(np.random.default_rng(seed).permutation(labels)[units] for seed in seeds)]
        true, *results = (compare_groups(JointGES(engine="builtin"), X, own, subject=subject) for own in each)
        for table in ("edges", "variables", "programmes"):
            card.note(f"{name}: {table} that differ", (getattr(true, table)["verdict"] == "differs").sum())
            calls = [(getattr(result, table)["verdict"] == "differs").any() for result in results]
            card.at_most(
                f"{name}, shuffled: any call of {table}", np.mean(calls), 0.1 if subject is None else 0.15
            )
        card.note(f"{name}: p of the whole network", true.network_p_value)
        card.at_most(
            f"{name}, shuffled: whole network", np.mean([own.network_p_value <= 0.05 for own in results]), 0.1
        )


def steadiness(card: Scorecard, seeds: range) -> None:
    for top, n_factors in product((200, 2000), ("auto", 0)):
        (X, annotations), name = leukaemia(top), f"ALL, {top} probes, factors={n_factors}"
        models = (JointGES(factors=n_factors, random_state=seed) for seed in seeds[:5])
        results = [compare_groups(model, X, annotations["lineage"]) for model in models]
        programmes = [set(own.programmes.query("verdict == 'differs'")["leading"]) for own in results]
        for kind, calls in {
            "edges": [called(own.edges) for own in results],
            "programmes": programmes,
        }.items():
            card.note(f"{name}: fewest {kind} called by five seeds", min(map(len, calls)))
            if any(calls):
                shared = min(1 - len(a ^ b) / max(len(a | b), 1) for a, b in combinations(calls, 2))
                card.at_least(f"{name}: {kind} that any two share", shared, 0.8)


def real_cohorts() -> dict[str, tuple[pd.DataFrame, np.ndarray, np.ndarray | None]]:
    X, annotations = leukaemia(200)
    cohorts = {"ALL": (X, annotations["lineage"].to_numpy(), None)}
    if (ovarian := read_real("ovarian")) and (sachs := read_real("sachs")):
        mice = pd.read_csv(Path(os.environ["PCALG_JOINT_DATA"]) / "mice" / "data.csv.gz")
        proteins = mice.filter(like="_N").drop(columns="pS6_N")
        cohorts["ovarian"] = (*ovarian, None)
        cohorts["mice"] = proteins, mice["class"].to_numpy(), mice["mouse"].to_numpy()
        cohorts["one raw Sachs condition"] = (
            sachs[0][sachs[1] == "cd3cd28"],
            np.repeat([0, 1], [100, 753]),
            None,
        )
    return cohorts


PARTS = {part.__name__: part for part in (plain, factors, counts, samples, shuffled, steadiness)}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    first_seed: int = 0,
    runs: int = 50,
) -> None:
    warnings.simplefilter("ignore", PcalgJointWarning)
    with Scorecard("Differences") as card:
        for part in parts or PARTS:
            PARTS[part](card, range(first_seed, first_seed + runs))


if __name__ == "__main__":
    typer.run(main)
