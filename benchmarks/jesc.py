"""JESC's accuracy, speed and memory.

python -m benchmarks.jesc {accuracy,calibration,data} [--seeds 10] [--first-seed 100]
python -m benchmarks.jesc {halves,steadiness,speed,scale}
"""

import argparse
import math
import resource
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, permutations

import numpy as np
import pandas as pd

from benchmarks import confidence, workloads
from benchmarks.bioconductor import leukaemia
from benchmarks.harness import Scorecard, best_time, clock
from benchmarks.real_data import read_real, read_subtilis
from benchmarks.workloads import counts, samples
from benchmarks.workloads.factors import confounded
from pcalg_joint import JESC, Graph, JointGES
from pcalg_joint.metrics import false_positive_rate, mcc, true_positive_rate
from pcalg_joint.simulate import Simulation, random_arcs, random_weights, sample, simulate_groups

ROWS = 100
# The MCC of the authors' settings has a standard deviation of about 0.012 between data sets.
PUBLISHED_MCC, TOLERANCE = 0.865, 0.015


def related(seed: int, n_variables: int = 150, n_groups: int = 3, n_edges: int = 223) -> Simulation:
    """The design of the authors' program: each graph swaps 5 edges of the one before for new ones."""
    rng = np.random.default_rng(seed)
    present = np.zeros((n_groups, n_edges + 5 * (n_groups - 1)), bool)
    present[0, :n_edges] = True
    for group in range(1, n_groups):
        present[group] = present[group - 1]
        present[group, rng.choice(np.flatnonzero(present[group]), 5, replace=False)] = False
        present[group, n_edges + 5 * (group - 1) : n_edges + 5 * group] = True
    return _with_weights(n_variables, present, rng)


def unrelated(seed: int) -> Simulation:
    """The same, with three independent graphs that share only their order."""
    rng = np.random.default_rng(seed)
    present = rng.permuted(np.tile(np.arange(math.comb(150, 2)) < 223, (3, 1)), axis=1)
    return _with_weights(150, present[:, present.any(axis=0)], rng)


def _with_weights(n_variables: int, present: np.ndarray, rng: np.random.Generator) -> Simulation:
    n_groups, n_arcs = present.shape
    weights = present * rng.uniform(0.3, 0.7, present.shape) * rng.choice([-1, 1], present.shape)
    variances = rng.uniform(2, 5, (n_groups, n_variables))
    arcs = random_arcs(n_variables, n_arcs, rng)
    return sample(n_variables, [ROWS] * n_groups, arcs, weights, variances, random_state=rng)


def thinned(n_variables: int, sizes: Sequence[int], weights: Callable, seed: int) -> Simulation:
    """One graph with 1.5 edges for each variable, of which each group keeps nine in ten."""
    rng, shape = np.random.default_rng(seed), (len(sizes), 3 * n_variables // 2)
    coefficients = (rng.random(shape) < 0.9) * weights(shape, rng)
    return sample(n_variables, sizes, random_arcs(n_variables, shape[1], rng), coefficients, random_state=rng)


OTHER_DESIGNS: dict[str, Callable[[int], Simulation]] = {
    "private edges": lambda seed: simulate_groups(100, [ROWS] * 3, private_edges=30, random_state=seed),
    "unequal groups": partial(thinned, 100, [300, 100, 20], random_weights),
    "20 groups": partial(thinned, 40, [25] * 20, random_weights),
    "normal weights": partial(thinned, 100, [ROWS] * 3, lambda shape, rng: rng.normal(0, 0.5, shape)),
}


def plain_sampler(blocks: Sequence[np.ndarray], n_sweeps: int, rng: np.random.Generator) -> np.ndarray:
    """The authors' sampler in NumPy: one addition or removal, and one least-squares fit, for each move.

    The columns are centred and in causal order. Returns frequencies by group, source and target.
    """
    n_groups, n_variables = len(blocks), blocks[0].shape[1]
    coupling = 1 / (n_variables * (n_groups - 1))
    frequencies = np.zeros((n_groups, n_variables, n_variables))

    def log_posterior(block: np.ndarray, node: int, parents: np.ndarray) -> float:
        predictors, response = block[:, parents], block[:, node]
        residuals = response - predictors @ np.linalg.lstsq(predictors, response, rcond=None)[0]
        fit = -(0.999 * len(block) + 0.1) / 2 * math.log(residuals @ residuals)
        return fit - len(parents) / 2 * math.log(1.999) - math.log(math.perm(node, len(parents)))

    def chance_of_adding(size: int, cap: int) -> float:
        return 1.0 if size == 0 else 0.0 if size == cap else 0.5

    for node in range(1, n_variables):
        cap, held = min(node, 22), np.zeros((n_groups, node), bool)
        scores = [log_posterior(block, node, np.empty(0, int)) for block in blocks]
        for _ in range(n_sweeps):
            for group, (block, own) in enumerate(zip(blocks, held, strict=True)):
                size = np.count_nonzero(own)
                adds = rng.random() < chance_of_adding(size, cap)
                eligible = np.flatnonzero(own != adds)
                moved = eligible[rng.integers(len(eligible))]
                smaller = size if adds else size - 1
                up = chance_of_adding(smaller, cap) / (node - smaller)
                down = (1 - chance_of_adding(smaller + 1, cap)) / (smaller + 1)
                for_adding = math.log(down / up) + 2 * coupling * (held[:, moved].sum() - own[moved])
                own[moved] = adds
                score = log_posterior(block, node, np.flatnonzero(own))
                if math.log(rng.random()) < score - scores[group] + (for_adding if adds else -for_adding):
                    scores[group] = score
                else:
                    own[moved] = not adds
            frequencies[:, :node, node] += held
    return frequencies / n_sweeps


def _rates(card: Scorecard, name: str, datasets: Sequence[Simulation], **settings: object) -> float:
    """Note the mean true and false positive rates over data sets and groups, and return the mean MCC."""
    rates = []
    for data in datasets:
        graphs = JESC(data.order).set_params(**settings).fit(data.X, data.y).graphs_
        for label, truth in data.dags.items():
            rates.append(
                [rate(graphs[label], truth) for rate in (true_positive_rate, false_positive_rate, mcc)]
            )
    found, false, correlation = np.mean(rates, axis=0)
    card.note(f"{name}: TPR", found)
    card.note(f"{name}: FPR", false)
    card.note(f"{name}: MCC", correlation)
    return correlation


def _reliability(card: Scorecard, name: str, datasets: Sequence[Simulation]) -> None:
    """Note how often the defaults' edges and differences are true, by their stated probability."""
    edges, differences, n_differences = [], [], 0
    for data in datasets:
        model = JESC(data.order).fit(data.X, data.y)
        truth = {(*edge, label) for label, dag in data.dags.items() for edge in dag.directed_edges}
        edges += [
            (row.probability, (row.source, row.target, row.group) in truth)
            for row in model.edge_probabilities().itertuples()
        ]
        differences += [
            (
                row.probability,
                (row.source, row.target, row.present_in) in truth
                and (row.source, row.target, row.absent_in) not in truth,
            )
            for row in model.differences().itertuples()
        ]
        holders = np.count_nonzero(data.coefficients, axis=0)
        n_differences += holders @ (len(data.labels) - holders)
    for what, rows in (("edges", edges), ("differences", differences)):
        stated, is_true = np.transpose(rows)
        for low, high in pairwise((0.05, 0.5, 0.9, 0.99, 1)):
            if (chosen := (stated > low) & (stated <= high)).any():
                about = f"{chosen.sum():,} {what} at {low} to {high} (mean {stated[chosen].mean():.2f})"
                card.note(f"{name}: true among {about}", is_true[chosen].mean())
    card.note(f"{name}: true differences above 0.5", is_true[stated > 0.5].sum() / n_differences)


def accuracy(seeds: range) -> None:
    with Scorecard(f"JESC with the true order, seeds {seeds[0]} to {seeds[-1]}") as card:
        datasets = [related(seed) for seed in seeds]
        published = _rates(card, "related, the authors' program's settings", datasets, prior="poisson")
        card.at_most(f"distance from {PUBLISHED_MCC}", abs(published - PUBLISHED_MCC), TOLERANCE)
        _rates(card, "related, no coupling", datasets, coupling=0)
        card.at_least("MCC with the defaults", _rates(card, "related, defaults", datasets), 0.94)
        _reliability(card, "related", datasets)

        datasets = [unrelated(seed) for seed in seeds]
        published = _rates(
            card, "unrelated, their settings, no coupling", datasets, prior="poisson", coupling=0
        )
        uncoupled = _rates(card, "unrelated, no coupling", datasets, coupling=0)
        learned = _rates(card, "unrelated, defaults", datasets)
        card.at_least("gain over their settings with no coupling", learned - published, 0)
        card.at_least("gain over the learned sparsity with no coupling", learned - uncoupled, 0)
        _reliability(card, "unrelated", datasets)
        for name, design in OTHER_DESIGNS.items():
            _reliability(card, name, [design(seed) for seed in seeds])


def calibration(seeds: range) -> None:
    with Scorecard("JESC without an order, on the paper's grid") as card:
        confidence.calibration(card, "JESC", -(-len(seeds) // 2), seeds[0])


def _adjacency_mcc(model: JESC, data: Simulation) -> float:
    lines = {k: Graph.from_indices(dag.nodes, dag.arcs[:0], dag.arcs) for k, dag in data.dags.items()}
    return float(np.mean([mcc(model.graphs_[label], truth) for label, truth in lines.items()]))


def kinds_of_data(seeds: range) -> None:
    def judge(name: str, datasets: Sequence[tuple[Simulation, dict]], is_ordered: bool = False) -> float:
        fits = [
            (JESC(data.order if is_ordered else None).fit(data.X, data.y, **facts), data)
            for data, facts in datasets
        ]
        card.note(f"{name}: MCC", score := np.mean([_adjacency_mcc(*fit) for fit in fits]))
        card.at_least(f"{name}: share converged", np.mean([model.converged_ for model, _ in fits]), 1)
        return score

    with Scorecard("JESC's adjacencies on data as users have them") as card:
        papers = {seed: workloads.paper(100, 3, 600, 30, seed) for seed in seeds}
        for is_ordered, name in (True, "the true order"), (False, "no order"):
            floor = judge(name, [(data, {}) for data in papers.values()], is_ordered)
            datasets = [(confounded(data, 3, seed=seed), {}) for seed, data in papers.items()]
            card.at_most(f"{name}: MCC lost", floor - judge(f"{name}, 3 factors", datasets, is_ordered), 0.03)
        judge("a tenth missing", [(samples.gaps(data, 0.1, seed=seed), {}) for seed, data in papers.items()])
        studies = map(samples.biopsies, seeds)
        judge("three biopsies a patient", [(data, {"subject": subject}) for data, subject in studies])
        tables = map(partial(counts.cells, 2000), seeds)
        judge("counts in 2,000 cells", [(data, {"library_size": data.library_size}) for data in tables])


def tumour_cohorts() -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    X, annotations = leukaemia(200)
    cohorts = {"ovarian": read_real("ovarian"), "ALL": (X, annotations["lineage"].to_numpy())}
    return {name: cohort for name, cohort in cohorts.items() if cohort}


def halves() -> None:
    with Scorecard("JESC on halves of a cohort") as card:
        confidence.halves(card, "JESC")
        for name, cohort in tumour_cohorts().items():
            confidence.ESTIMATORS["JESC in the columns' order"] = partial(JESC, list(cohort[0]))
            confidence.judge_halves(card, name, *cohort, 1, "JESC in the columns' order")


def steadiness() -> None:
    with Scorecard("JESC less a row, and under other seeds") as card:
        confidence.row(card, "JESC")
        for name, cohort in tumour_cohorts().items():
            fits = (JESC(random_state=seed).fit(*cohort) for seed in range(5))
            pairs = list(permutations((confidence.best_probabilities(fit.edges_) for fit in fits), 2))
            shared = min(len(own.keys() & other.keys()) / len(own) for own, other in pairs)
            lost = max(
                sum(own[pair] > confidence.SURE for pair in own.keys() - other.keys()) for own, other in pairs
            )
            card.at_least(f"{name}: a seed's edges that another keeps, at worst", shared, 0.8)
            card.at_most(f"{name}: its edges above 0.9 that another lacks, at worst", lost, 0)


def scale() -> None:
    def judge(name: str, X: pd.DataFrame, y: np.ndarray | None, limit: float | None = None) -> None:
        start, model = clock(), JESC().fit(X, y)
        if limit is None:
            card.note(name, clock() - start, "s")
        else:
            card.at_most(name, clock() - start, limit, "s")
        card.at_least(f"{name}: share of the nodes converged", model.diagnostics_["converged"].mean(), 1)
        start = clock()
        JointGES(engine="builtin").fit(X, y)
        card.note(f"{name}: JointGES", clock() - start, "s")

    with Scorecard("JESC with its defaults, on two groups") as card:
        for size, limit in (20, None), (200, 5), (2000, 60):
            data = confounded(workloads.paper(size, 2, 300, size // 10), 5)
            if limit is None:
                JESC().fit(data.X, data.y)
            else:
                judge(f"{size:,} x 300 with five factors", data.X, data.y, limit)
        if ovarian := read_real("ovarian"):
            judge("ovarian", *ovarian)
        if subtilis := read_subtilis():
            judge(
                "subtilis's 1,000 most variable genes",
                subtilis[0][subtilis[0].var().nlargest(1000).index],
                None,
            )
        X, annotations = leukaemia(2000)
        judge("ALL's 2,000 most variable probes", X, annotations["lineage"].to_numpy())


def speed() -> None:
    with Scorecard("JESC on one thread") as card:
        data = related(0)
        blocks = [(table - table.mean()).to_numpy() for _, table in data.X[data.order].groupby(data.y)]
        seconds = best_time(lambda: plain_sampler(blocks, 100, np.random.default_rng(0)), 1, warm_up=False)
        plain = 100 * 149 * 3 / seconds
        card.note("moves a second, NumPy", plain)
        JESC(data.order[:4]).fit(data.X[data.order[:4]], data.y)
        for prior in ("poisson", "learned"):
            start = clock()
            model = JESC(data.order, prior=prior, n_jobs=1).fit(data.X, data.y)
            seconds = clock() - start
            # The whole fit is timed, but only the edges redrawn after the burn-in count as moves.
            rate = sum(node.moves for node in model.posterior_.samples) / seconds
            card.note(f"p = 150, K = 3, {prior} prior: the fit, to convergence", seconds, "s")
            card.at_least(
                f"p = 150, K = 3, {prior} prior: moves a second, against NumPy", rate / plain, 50, "x"
            )

        data = related(0, n_variables=1000, n_groups=5, n_edges=1500)
        start = clock()
        model = JESC(data.order, n_jobs=1).fit(data.X, data.y)
        card.note("p = 1,000, K = 5: the fit, to convergence", clock() - start, "s")
        card.note(
            "p = 1,000, K = 5: MCC", np.mean([mcc(model.graphs_[k], data.dags[k]) for k in data.labels])
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        card.at_most("p = 1,000, K = 5: peak memory of the process", peak / 1e9, 2, "GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="JESC's accuracy, or its speed and memory.")
    seeded = {"accuracy": accuracy, "calibration": calibration, "data": kinds_of_data}
    others = {"halves": halves, "steadiness": steadiness, "speed": speed, "scale": scale}
    parser.add_argument("part", choices=[*seeded, *others])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    if arguments.part in others:
        others[arguments.part]()
    else:
        seeded[arguments.part](range(arguments.first_seed, arguments.first_seed + arguments.seeds))
