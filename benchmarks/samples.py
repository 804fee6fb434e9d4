"""Edges, errors and time where rows repeat or values are missing."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import typer

from benchmarks import workloads
from benchmarks.accuracy import mean_shd
from benchmarks.harness import Scorecard, best_time
from benchmarks.workloads import samples
from pcalg_joint import JointGES
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.simulate import Simulation

# Each design with the most false edges that it may give.
REPEATED: dict[str, tuple[Callable[[int], samples.Study], float]] = {
    "doubled noise": (samples.doubled, 1),
    "tripled noise": (samples.tripled, 1),
    "three biopsies a patient": (samples.biopsies, 2),
    "paired across groups": (samples.paired, 2),
}
# The share that is missing, and the multiple of the whole table's SHD that it may cost, plus 2.
SHD_BOUNDS = {0.1: 1.5, 0.25: 2.5}
KINDS = ("random", "lowest", "mostly low", "uneven")


def fit(data: Simulation, subject: np.ndarray | None = None, resamples: int | str = "auto") -> JointGES:
    return JointGES(engine="builtin", resamples=resamples).fit(data.X, data.y, subject=subject)


def true_and_false_edges(model: JointGES, data: Simulation) -> tuple[int, int]:
    found = set(map(frozenset, model.edges_[["source", "target"]].to_numpy().tolist()))
    truth = set(map(frozenset, data.X.columns.to_numpy()[data.arcs].tolist()))
    return len(found & truth), len(found - truth)


def judge_subjects(card: Scorecard, seeds: range) -> None:
    for name, (design, most) in REPEATED.items():
        studies = list(map(design, seeds))
        for way, is_labelled in ("labelled", True), ("unlabelled", False):
            counts = [
                true_and_false_edges(fit(data, own if is_labelled else None), data) for data, own in studies
            ]
            true, false = np.mean(counts, axis=0)
            card.at_most(f"{name}, {way}: false edges", false, most)
            if true:
                card.note(f"{name}, {way}: true edges", true)
    counts = [true_and_false_edges(fit(*study), study.data) for study in map(samples.donors, seeds)]
    card.note("donors: true edges", np.mean(counts, axis=0)[0])
    card.at_most("donors: false edges", np.mean(counts, axis=0)[1], 2)


def judge_independent_rows(card: Scorecard, seeds: range) -> None:
    designs = [partial(workloads.paper, 100, 3, 600, 30), workloads.dense, workloads.hubs, workloads.heavy]
    tables = [design(seed) for design in [*designs, workloads.many_small] for seed in seeds]
    prepared = [JointGES(factors=0).prepared(data.X, data.y).groups for data in tables]
    lost = sum(len(data.X) - groups.worth.sum() for data, groups in zip(tables, prepared, strict=True))
    card.at_most(f"independent rows: rows lost in {len(tables)} tables", lost, 0)


def judge_gaps(card: Scorecard, seeds: range) -> None:
    tables = {seed: workloads.paper(100, 3, 600, 30, seed) for seed in seeds}

    def shd(share: float, kind: str = "random") -> float:
        gapped = [samples.gaps(data, share, kind, seed) for seed, data in tables.items()]
        return float(np.mean([mean_shd(fit(data).graphs_, data) for data in gapped]))

    whole = shd(0)
    card.note("whole table: SHD", whole)
    for share, multiple in SHD_BOUNDS.items():
        card.at_most(f"{share:.0%} missing: SHD", shd(share), round(multiple * whole + 2, 1))
    first = tables[seeds[0]]
    # Resampling costs the same with and without gaps, and would flatter the ratio.
    seconds = best_time(partial(fit, first, resamples=0))
    for kind in KINDS:
        card.note(f"20% missing, {kind}: SHD", shd(0.2, kind))
        noise = [samples.gaps(workloads.noise(100, [100, 100], seed), 0.2, kind, seed) for seed in seeds]
        card.at_most(
            f"20% missing, {kind}: edges on noise", np.mean([fit(d).graph_.n_edges for d in noise]), 1
        )
        slower = best_time(partial(fit, samples.gaps(first, 0.2, kind), resamples=0)) / seconds
        card.at_most(f"20% missing, {kind}: time over the whole table's", slower, 5)


def main(seeds: int = 20, first_seed: int = 70_000) -> None:
    warnings.simplefilter("ignore", PcalgJointWarning)
    chosen = range(first_seed, first_seed + seeds)
    with Scorecard("Replicates, donors and missing values") as card:
        judge_subjects(card, chosen)
        judge_independent_rows(card, chosen)
        judge_gaps(card, chosen)


if __name__ == "__main__":
    typer.run(main)
