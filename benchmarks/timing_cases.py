"""The inputs, the features and the rows of the timing table."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import workloads
from benchmarks.bioconductor import leukaemia
from benchmarks.real_data import read_real, read_subtilis
from benchmarks.workloads.factors import confounded
from pcalg_joint.simulate import Simulation

# Nothing was tuned on this seed.
_SEED = 2027


class Input(NamedTuple):
    """A table, its groups, and what GIES is told that they target."""

    X: pd.DataFrame
    y: Any
    targets: dict[Hashable, list[Hashable]]


def grouped(X: pd.DataFrame, y: Any = None) -> Input:
    """The first group is the control, and each other targets one column."""
    y = np.zeros(len(X), int) if y is None else y
    labels = pd.unique(y).tolist()
    return Input(X, y, {label: [X.columns[k]] if k else [] for k, label in enumerate(labels)})


def simulated(design: Callable[..., Simulation], *sizes: int) -> Input:
    data = design(*sizes, seed=_SEED)
    targets = {label: list(own) for label, own in data.targets.items()}
    return Input(data.X, data.y, targets) if any(targets.values()) else grouped(data.X, data.y)


def five_factors(p: int, n: int, n_groups: int = 2, seed: int = _SEED) -> Simulation:
    return confounded(workloads.paper(p, n_groups, n, 3 * p // 10 * (n_groups > 1), seed), 5, seed=seed)


def two_hubs(n_children: int) -> Input:
    rng = np.random.default_rng(_SEED)
    hubs = rng.normal(size=(1000, 2))
    children = hubs @ rng.uniform(0.5, 1, (2, n_children)) + rng.normal(size=(1000, n_children))
    return grouped(pd.DataFrame(np.hstack([hubs, children])).add_prefix("X"))


def ovarian() -> Input | None:
    return grouped(*found) if (found := read_real("ovarian")) else None


def subtilis() -> Input | None:
    return grouped(found[0][found[0].var().nlargest(1000).index]) if (found := read_subtilis()) else None


def lineages() -> Input:
    X, samples = leukaemia(2000)
    return grouped(X, samples["lineage"].to_numpy())


INPUTS: dict[str, Callable[[], Input | None]] = {
    "ovarian": ovarian,
    "leukaemia": lineages,
    "subtilis": subtilis,
    **{f"sparse({p})": partial(simulated, workloads.paper, p, 3, 600, 3 * p // 10) for p in (100, 1000)},
    **{f"single({p})": partial(simulated, workloads.single, p) for p in (100, 1000)},
    **{f"screen({p})": partial(simulated, workloads.interventional, p, p // 10) for p in (100, 500, 1000)},
    **{
        f"factors({p}, {n})": partial(simulated, five_factors, p, n)
        for p, n in ((200, 300), (500, 3000), (2000, 3000), (200, 100_000))
    },
    **{f"hubs({p})": partial(two_hubs, p) for p in (375, 1500)},
}


class Feature(NamedTuple):
    """Source text for each interface, so that another process, or another version, can run it.

    Both languages see X, y and targets.
    """

    python: str
    r: str | None = None
    command: str | None = None


FEATURES = {
    "JointGES": Feature("pj.JointGES().fit(X, y).edges_", "joint_ges(X, y)", "joint"),
    "JointGES, built in": Feature("pj.JointGES(engine='builtin').fit(X, y).edges_"),
    "GIES": Feature(
        "pj.GIES(targets).fit(X, y).edges_", "fit_gies(X, y, targets)", "gies --targets targets.csv"
    ),
    "GIES, built in": Feature("pj.GIES(targets, engine='builtin').fit(X, y).edges_"),
    "JESC": Feature("pj.JESC().fit(X, y).edges_", "jesc(X, y)", "jesc"),
    "Differences": Feature("pj.compare_groups(pj.JointGES(), X, y)", "compare_groups(X, y)", "differences"),
    "Stability": Feature(
        "pj.stability_selection(pj.JointGES(), X, y)", "stability_selection(X, y)", "stability"
    ),
    "ges": Feature("pj.ges(pj.JointBIC(X, penalty=2 * log(X.shape[1])), 'builtin')"),
    "gies": Feature("pj.gies(pj.InterventionalBIC(X, y, targets, 'pooled', 2 * log(X.shape[1])), 'builtin')"),
}


class Row(NamedTuple):
    """``target`` is the least speed-up over version 0.1.0. Only some rows run ``everywhere``, or in pcalg."""

    feature: str
    input: str
    target: float | None = None
    everywhere: bool = False
    pcalg: bool = False


_LARGE = "factors(500, 3000)", "factors(2000, 3000)", "factors(200, 100000)"
ROWS = [
    *(Row("JointGES", name, everywhere=True) for name in ("ovarian", "leukaemia")),
    Row("JointGES", "subtilis"),
    *(Row("JointGES", name, 1 / 5) for name in ("sparse(100)", "sparse(1000)")),
    Row("JointGES, built in", "sparse(100)", 1 / 5),
    *(Row("JointGES", name, 4, everywhere=name == _LARGE[0]) for name in _LARGE),
    *(
        Row("GIES", name, 1 / 5, everywhere=name == "screen(1000)")
        for name in ("screen(100)", "screen(1000)")
    ),
    Row("GIES, built in", "screen(100)", 1 / 5),
    *(Row("GIES", name, 4) for name in _LARGE),
    Row("JESC", "ovarian", everywhere=True),
    Row("JESC", "factors(200, 300)"),
    *(Row(feature, "ovarian", everywhere=True) for feature in ("Differences", "Stability")),
    *(Row("ges", name, pcalg=True) for name in ("single(100)", "single(1000)")),
    Row("gies", "screen(500)", pcalg=True),
    *(Row("ges", name, 2) for name in ("subtilis", _LARGE[0])),
    *(Row("ges", name) for name in ("hubs(375)", "hubs(1500)")),
]
