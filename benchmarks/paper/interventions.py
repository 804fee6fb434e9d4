"""Section 5's claims: interventions beat observation, and several targets at once beat single ones."""

import numpy as np
import pandas as pd

from benchmarks import workloads
from pcalg_joint import GIES
from pcalg_joint.metrics import shd

P, N_ROWS = 30, 1200
# Targets in all, and in each condition. Every design has one control, and shares the rows out equally.
DESIGNS = {
    "no intervention": (0, 1),
    "5 conditions, 1 target each": (5, 1),
    "5 conditions, 4 targets each": (20, 4),
    "20 conditions, 1 target each": (20, 1),
}


def measure(n_seeds: int) -> pd.DataFrame:
    """Errors by design and seed. One seed gives the same DAG and weights in every design."""
    errors = {}
    for name, (n_targets, at_once) in DESIGNS.items():
        rows = N_ROWS // (1 + n_targets // at_once)
        for seed in range(n_seeds):
            data = workloads.interventional(P, n_targets, rows, rows, at_once, seed)
            model = GIES(data.targets, center="condition", resamples=0, factors=0, engine="builtin").fit(
                data.X, data.y
            )
            squared_error = np.square(model.weights_["g0"] - data.weights("g0")).to_numpy().sum()
            errors[name, seed] = shd(model.graph_, data.dag), shd(model.graph_, data.graph), squared_error
    columns = ["SHD to the DAG", "SHD to its class", "squared weight error"]
    return pd.DataFrame(errors.values(), pd.MultiIndex.from_tuples(errors), columns)


def verdicts(errors: pd.DataFrame) -> pd.DataFrame:
    """A claim is supported if the paired fall in SHD to the true DAG is at least two standard errors."""
    none, single, several, same_singly = (errors.loc[name, "SHD to the DAG"] for name in DESIGNS)
    falls = pd.DataFrame(
        {
            "5 single targets against none": none - single,
            "4 targets a condition against 1, in 5 conditions": single - several,
            "20 targets, 4 at once against one at a time": same_singly - several,
        }
    )
    fall, error = falls.mean(), falls.sem()
    return pd.DataFrame({"fall in SHD": fall, "standard error": error, "supported": fall >= 2 * error})
