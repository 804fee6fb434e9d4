"""Whether probabilities and arrows hold up: python -m benchmarks.confidence [PART ...].

The parts are halves, others, small, counts, row, calibration, jesc (its calibration), ranking and unaided.
The real data are read from the folder that PCALG_JOINT_DATA names, and from Bioconductor and CRAN.
"""

import sys
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import average_precision_score

from benchmarks import reliability, workloads
from benchmarks.accuracy import mean_shd
from benchmarks.bioconductor import bladder, leukaemia
from benchmarks.cran_cohorts import COHORTS, COUNTS
from benchmarks.harness import Scorecard
from benchmarks.real_data import read_real, read_subtilis
from benchmarks.workloads.factors import confounded
from pcalg_joint import JESC, JointGES, Knowledge
from pcalg_joint.errors import PcalgJointWarning
from pcalg_joint.estimators.base import NetworkEstimator

FIRST_SEED, N_SPLITS, SURE, FULL_BIN = 90_000, 10, 0.9, 100
ESTIMATORS: dict[str, Callable[[], NetworkEstimator]] = {
    "JointGES": lambda: JointGES(engine="builtin"),
    "JESC": JESC,
}


def best_probabilities(table: pd.DataFrame) -> dict[frozenset, float]:
    """Each pair's highest probability in any group."""
    return (
        table.probability.groupby(list(map(frozenset, zip(table.source, table.target, strict=True))))
        .max()
        .to_dict()
    )


def arrows(model: NetworkEstimator) -> set[tuple]:
    drawn = model.edges_[model.edges_.directed]
    return set(zip(drawn.source, drawn.target, strict=True))


def split_in_halves(y: np.ndarray) -> Iterator[np.ndarray]:
    for seed in range(FIRST_SEED, FIRST_SEED + N_SPLITS):
        turn = pd.Series(np.random.default_rng(seed).random(len(y))).groupby(y).rank(pct=True)
        yield (turn <= 0.5).to_numpy()


def judge_halves(card: Scorecard, name: str, X: pd.DataFrame, y: np.ndarray, least: int, method: str) -> None:
    confirmed, alike, reversed_ = [], 0, 0
    for half in split_in_halves(y):
        models = [ESTIMATORS[method]().fit(X[rows], y[rows]) for rows in (half, ~half)]
        first, second = (best_probabilities(model.edges_) for model in models)
        for own, other in (first, second), (second, first):
            confirmed += [pair in other for pair, probability in own.items() if probability > SURE]
        alike += len(arrows(models[0]) & arrows(models[1]))
        reversed_ += len(arrows(models[0]) & {arrow[::-1] for arrow in arrows(models[1])})
    name = f"{method}, {name}"
    card.at_least(f"{name}: edges above 0.9 that the other half keeps", np.mean(confirmed), 0.75)
    card.at_least(f"{name}: such edges in a half", len(confirmed) / (2 * N_SPLITS), least)
    card.at_most(f"{name}: arrows reversed, in all splits", reversed_, 2)
    card.note(f"{name}: arrows alike, in all splits", alike)


def halves(card: Scorecard, method: str = "JointGES") -> None:
    if ovarian := read_real("ovarian"):
        judge_halves(card, "ovarian", *ovarian, 6, method)
    X, samples = leukaemia(200)
    judge_halves(card, "ALL", X, samples["lineage"].to_numpy(), 25, method)


def other_halves(card: Scorecard) -> None:
    """Data other than gene expression in tumours, and a third cohort."""
    if sachs := read_real("sachs"):
        judge_halves(card, "Sachs", np.log(sachs[0]), sachs[1], 6, "JointGES")
    if chamber := read_real("chamber"):
        judge_halves(card, "chamber", *chamber, 6, "JointGES")
    shapes, is_benign = load_breast_cancer(return_X_y=True, as_frame=True)
    judge_halves(card, "biopsies", np.log(shapes + 0.01), is_benign.to_numpy(), 6, "JointGES")
    X, samples = bladder(200)
    judge_halves(card, "bladder", X, np.zeros(len(samples)), 6, "JointGES")


def small_cohorts(card: Scorecard) -> None:
    for name, cohort in COHORTS.items():
        judge_halves(card, name, *cohort.read(150), 0, "JointGES")


def counts_and_gaps(card: Scorecard) -> None:
    """Tables whose rows a pilot network has worked on."""
    for name, cohort in COUNTS.items():
        judge_halves(card, name, *cohort.read(200), 0, "JointGES")
    X, samples = leukaemia(200)
    X = X.mask(np.random.default_rng(FIRST_SEED).random(X.shape) < 0.1)
    judge_halves(card, "ALL with gaps", X, samples["lineage"].to_numpy(), 6, "JointGES")


def row(card: Scorecard, method: str = "JointGES") -> None:
    if not (ovarian := read_real("ovarian")):
        return
    X, y = ovarian
    whole, changed, lost = best_probabilities(ESTIMATORS[method]().fit(X, y).edges_), [], 0
    for dropped in np.random.default_rng(FIRST_SEED).choice(len(y), 10, replace=False):
        kept = np.arange(len(y)) != dropped
        rest = best_probabilities(ESTIMATORS[method]().fit(X[kept], y[kept]).edges_)
        moved = whole.keys() ^ rest.keys()
        changed.append(len(moved) / len(whole))
        lost += sum((whole | rest)[pair] > SURE for pair in moved)
    card.at_most("ovarian less a row: share of the edges changed, mean of 10", np.mean(changed), 0.12)
    card.note("ovarian less a row: the same at worst", max(changed))
    card.at_most("ovarian less a row: edges above 0.9 changed", lost, 0)


def calibration(
    card: Scorecard, method: str = "JointGES", repeats: int = 5, first_seed: int = FIRST_SEED
) -> None:
    for n_factors in 0, 3:
        stated, errors = [], []
        for seed, cell in enumerate(workloads.GRID * repeats, first_seed):
            data = workloads.paper(100, *cell, seed)
            data = confounded(data, n_factors, seed=seed) if n_factors else data
            model = ESTIMATORS[method]().fit(data.X, data.y)
            stated.append(reliability.outcomes(model, data))
            errors.append(mean_shd(model.graphs_, data))
        if not n_factors:
            card.at_most(f"{method}, the grid: SHD", np.mean(errors), 5.2)
        for kind, table in reliability.by_kind(pd.concat(stated)).items():
            points = reliability.curve(table).query(f"count >= {FULL_BIN}")
            print(points.round(2).T.to_string())
            gap = (points.held - points.stated).abs().max()
            card.at_most(f"{method}, {n_factors} factors, {kind}: the widest gap in a bin", gap, 0.1)


def ranks_of(model: JointGES, names: pd.Index) -> np.ndarray:
    """A score for each [source, target]. A line counts for both directions, and an arrow for one."""
    ranked, scores = model.edge_probabilities(0), np.zeros((len(names), len(names)))
    sources, targets = (names.get_indexer(ranked[end]) for end in ("source", "target"))
    scores[sources, targets] = len(ranked) - ranked.index
    scores[targets, sources] = np.where(ranked.directed, 0, len(ranked) - ranked.index)
    return scores


def genie3(X: pd.DataFrame) -> np.ndarray:
    """Huynh-Thu and others (2010): each source's importance in a random forest for its target."""
    values, scores = X.to_numpy(), np.zeros((X.shape[1], X.shape[1]))
    for target, is_source in enumerate(~np.eye(len(scores), dtype=bool)):
        forest = RandomForestRegressor(100, max_features="sqrt", random_state=0)
        scores[is_source, target] = forest.fit(values[:, is_source], values[:, target]).feature_importances_
    return scores


def ranking(card: Scorecard) -> None:
    if not (subtilis := read_subtilis()):
        return
    X, truth = subtilis
    is_open = X.columns.isin(truth.source)[:, None] & ~np.eye(X.shape[1], dtype=bool)
    scores = ranks_of(JointGES(knowledge=Knowledge(regulators=truth.source.unique())).fit(X), X.columns)
    precision = average_precision_score(curated(truth, X.columns)[is_open], scores[is_open])
    card.at_least("subtilis with its regulators: average precision", precision, 0.14)


def curated(truth: pd.DataFrame, genes: pd.Index) -> np.ndarray:
    others = truth[truth.source != truth.target]
    return (
        pd.crosstab(others.source, others.target).reindex(index=genes, columns=genes, fill_value=0).to_numpy()
        > 0
    )


def unaided(card: Scorecard) -> None:
    """No regulators are named, and rows are as few as variables."""
    data = workloads.paper(100, 1, 100, 0, FIRST_SEED)
    cases = {"100 x 100, simulated": (data.X, data.dag.to_pandas().to_numpy())}
    if subtilis := read_subtilis():
        X, truth = subtilis
        genes = pd.Index(truth.sample(frac=1, random_state=0).to_numpy().ravel()).unique()[: len(X)]
        cases["266 genes of subtilis"] = X[genes], curated(truth, genes)
    for name, (X, is_true) in cases.items():
        ours, theirs = (
            average_precision_score(is_true.ravel(), scores.ravel())
            for scores in (ranks_of(JointGES().fit(X), X.columns), genie3(X))
        )
        card.at_least(f"{name}: average precision, against GENIE3's", ours, round(theirs, 3))


if __name__ == "__main__":
    warnings.simplefilter("ignore", PcalgJointWarning)
    parts = {
        "halves": halves,
        "others": other_halves,
        "small": small_cohorts,
        "counts": counts_and_gaps,
        "row": row,
        "calibration": calibration,
        "jesc": lambda card: calibration(card, "JESC"),
        "ranking": ranking,
        "unaided": unaided,
    }
    with Scorecard("Probabilities and arrows") as card:
        for part in sys.argv[1:] or parts:
            parts[part](card)
