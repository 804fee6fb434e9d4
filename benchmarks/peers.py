"""The R programs that we compare with. Each runs in a fresh Rscript and is timed inside R."""

import json
import subprocess
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.harness import CPU_CLOCK
from pcalg_joint import Graph

SCRIPTS = Path(__file__).with_name("r")


class PeerResult(NamedTuple):
    """``edges`` holds column positions (source, target). An undirected edge is there both ways."""

    seconds: float
    edges: set[tuple[int, int]]

    def differences_from(self, graph: Graph) -> int:
        """The number of arcs that only one of the two has."""
        return len(self.edges ^ set(map(tuple, graph.ordered_pairs().tolist())))


def pcalg_ges(X: ArrayLike, penalty: float, repeats: int = 1) -> PeerResult:
    """pcalg's ``ges()`` with its own C++ score, from the data matrix to the graph."""
    return run_r("pcalg.R", X, None, repeats, penalty=penalty, targets=[[]])


def pcalg_gies(
    X: ArrayLike,
    y: ArrayLike,
    targets: Mapping[Hashable, Sequence[Hashable]],
    penalty: float,
    repeats: int = 1,
) -> PeerResult:
    """pcalg's ``gies()`` with its own C++ score. ``targets`` maps each label in ``y`` to column names."""
    names = pd.DataFrame(X).columns
    sets = {label: tuple(sorted(names.get_loc(name) + 1 for name in hit)) for label, hit in targets.items()}
    codes, distinct = pd.factorize(pd.Series([sets[label] for label in np.asarray(y)]))
    return run_r("pcalg.R", X, codes, repeats, penalty=penalty, targets=list(distinct))


def plain_r_search(X: ArrayLike, y: ArrayLike, penalty: float) -> PeerResult:
    """jointGES as it is run in plain R: ``ges()`` on a sum of ``GaussL0penObsScore`` objects."""
    return run_r("plain_search.R", X, y, 1, penalty=penalty)


def plain_r_lasso(X: ArrayLike, y: ArrayLike, parents: Sequence[Sequence[int]]) -> PeerResult:
    """``cv.glmnet`` per node and group, given each node's parents. Returns the edges kept in any group."""
    return run_r("plain_lasso.R", X, y, 1, parents=[[int(u) + 1 for u in of] for of in parents])


def run_r(script: str, X: ArrayLike, y: ArrayLike | None, repeats: int, **settings: Any) -> PeerResult:
    """Time the ``run(x, group, settings)`` that a script in r/ defines; it returns in-edge lists."""
    values = np.asarray(X, dtype=float)
    groups = np.zeros(len(values), int) if y is None else pd.factorize(np.asarray(y))[0]
    job = {"group": (groups + 1).tolist(), "repeats": repeats, "cpu": CPU_CLOCK, "settings": settings}
    with TemporaryDirectory() as name:
        folder = Path(name)
        values.tofile(folder / "x.bin")
        (folder / "job.json").write_text(json.dumps(job))
        subprocess.run(["Rscript", SCRIPTS / "time.R", SCRIPTS / script, folder], check=True)
        result = json.loads((folder / "result.json").read_text())
    edges = {(u - 1, v) for v, sources in enumerate(result["in_edges"]) for u in sources}
    return PeerResult(result["seconds"][0], edges)
