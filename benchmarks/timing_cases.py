"""The inputs and the features of the timing table."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import workloads

P, K, ROWS = 50, 3, 200
Table = tuple[pd.DataFrame, np.ndarray]


def sparse(p: int, n_groups: int, rows: int) -> Table:
    problem = workloads.paper(p, n_groups, n_groups * rows, 3 * p // 10, seed=77)
    return problem.X, problem.y


def driven(n_drivers: int, hidden: bool) -> Table:
    """200 variables, each driven by one of a few others. Hidden drivers leave dense blocks."""
    X, y = sparse(200, K, ROWS)
    rng = np.random.default_rng(78)
    values = rng.normal(size=X.shape)
    drivers = rng.normal(size=(len(X), n_drivers)) if hidden else values[:, :n_drivers].copy()
    values += drivers[:, np.arange(200) % n_drivers] * rng.uniform(0.6, 1.4, 200)
    return pd.DataFrame(values, columns=X.columns), y


def zero_heavy() -> Table:
    """Logged counts, about three quarters of them zero."""
    X, y = sparse(200, K, 1000)
    counts = np.random.default_rng(79).poisson(np.exp(X / X.std() - 1.5))
    return pd.DataFrame(np.log1p(counts), columns=X.columns), y


INPUTS: dict[str, Callable[[], Table]] = {
    "usual": partial(sparse, P, K, ROWS),
    "10p": partial(sparse, 10 * P, K, ROWS),
    "10n": partial(sparse, P, K, 10 * ROWS),
    "10K": partial(sparse, P, 10 * K, ROWS),
    "hubs": partial(driven, 4, hidden=False),
    "blocks": partial(driven, 20, hidden=True),
    "small-groups": partial(sparse, P, 100, 10),
    "counts": zero_heavy,
}

# How many times the usual work each of the larger inputs is.
EVERY_CELL = {"10p": 10, "10n": 10, "10K": 10}
EVERY_PAIR = EVERY_CELL | {"10p": 100}
SORTING = EVERY_CELL | {"10n": round(10 * np.log(10 * ROWS) / np.log(ROWS))}
# pcalg's own searches take minutes, or for ever, on the inputs with more variables.
FEW_VARIABLES = ("usual", "10n", "10K")


class Feature(NamedTuple):
    """Source text for each interface that has the feature. It is text so that a fresh process can run it.

    Both languages see X, y, targets, batch (a covariate) and model (a JointGES fit).
    """

    python: str
    r: str | None = None
    command: str | None = None
    work: dict[str, int] = EVERY_PAIR
    inputs: tuple[str, ...] = tuple(INPUTS)


FEATURES = {
    "JointGES": Feature(
        "pj.JointGES(engine='builtin').fit(X, y)",
        "joint_ges(X, y, engine = 'builtin')",
        "joint --engine builtin",
    ),
    "JointGES-auto": Feature("pj.JointGES().fit(X, y)", "joint_ges(X, y)", "joint"),
    "Algorithm-1": Feature(
        "pj.JointGES(refine=False, lasso='cv', engine='builtin').fit(X, y)",
        "joint_ges(X, y, refine = FALSE, lasso = 'cv', engine = 'builtin')",
        "joint --no-refine --lasso cv --engine builtin",
    ),
    "GIES": Feature(
        "pj.GIES(targets, engine='builtin').fit(X, y)",
        "fit_gies(X, y, targets, engine = 'builtin')",
        "gies --targets targets.csv --engine builtin",
    ),
    "JESC": Feature("pj.JESC().fit(X, y)", "jesc(X, y)", "jesc"),
    "stability-25": Feature(
        "pj.stability_selection(pj.JointGES(), X, y, n_subsamples=25)",
        "stability_selection(X, y, n_subsamples = 25)",
        "stability --subsamples 25",
    ),
    "differences": Feature(
        "pj.compare_groups(pj.JointGES(), X, y)", "differential_edges(X, y)", "differences"
    ),
    "JointGES-knowledge": Feature(
        "pj.JointGES(knowledge=pj.Knowledge(regulators=list(X)[::2])).fit(X, y)",
        "joint_ges(X, y, knowledge = knowledge(regulators = names(X)[c(TRUE, FALSE)]))",
    ),
    "JointGES-covariates": Feature(
        "pj.JointGES(engine='builtin').fit(pj.adjust_covariates(X, y, covariates=batch))",
        "joint_ges(adjust_covariates(X, y, batch), engine = 'builtin')",
    ),
    "penalty_path-2-folds": Feature("pj.penalty_path(pj.JointGES(), X, y, n_folds=2)"),
    "ges": Feature("pj.ges(pj.JointBIC(X, y), 'builtin')"),
    "ges-JESCScore": Feature("pj.ges(pj.JESCScore(X, y), 'builtin')"),
    "ges-pcalg": Feature(
        "pj.ges(pj.JointBIC(X, y), 'pcalg')", "pcalg::ges(joint_score(X, y))", inputs=FEW_VARIABLES
    ),
    "compare_engines": Feature("pj.compare_engines(pj.JointBIC(X, y))", inputs=FEW_VARIABLES),
    "gds": Feature("pj.gds(pj.JointBIC(X, y))", "pcalg::gds(joint_score(X, y))", inputs=FEW_VARIABLES),
    "simy-10-variables": Feature(
        "pj.simy(pj.JointBIC(X.iloc[:, :10], y))",
        "pcalg::simy(joint_score(X[1:10], y))",
        inputs=FEW_VARIABLES,
    ),
    "compare_methods-2": Feature("pj.compare_methods(X, y, n_subsamples=2)", inputs=FEW_VARIABLES),
    "total_effects": Feature("pj.total_effects(model, X, y, source='X10')"),
    "read_data": Feature(
        "pj.read_data('data.csv', 'group')", "read_data('data.csv', 'group')", work=EVERY_CELL
    ),
    "transform": Feature("pj.transform(X, 'rank-normal', y)", work=SORTING),
    "summarise": Feature("pj.summarise(model)", "summary(model)", work=EVERY_CELL),
    "plot_networks": Feature("pj.plot_networks(model).savefig('plot.pdf')", "plot(model)", work=EVERY_CELL),
    "plot_weights": Feature("pj.plot_weights(model).savefig('plot.pdf')", work=EVERY_CELL),
    "graph-conversion": Feature("model.graph_.to_networkx()", "as_igraph(model)", work=EVERY_CELL),
}


def targets_for(X: pd.DataFrame, y: np.ndarray) -> dict[str, list[str]]:
    """The first group is a control, and each other targets one column."""
    return {str(label): [X.columns[k % X.shape[1]]] if k else [] for k, label in enumerate(pd.unique(y))}
