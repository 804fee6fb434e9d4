"""Studies whose rows repeat, have gaps, or hold a yes/no variable."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from benchmarks.workloads import noise
from benchmarks.workloads.counts import latent
from pcalg_joint.simulate import Simulation, sample


class Study(NamedTuple):
    """A simulation, and the subject that each of its rows comes from."""

    data: Simulation
    subject: np.ndarray


def replicated(data: Simulation, copies: int, error: float = 0.0, seed: int = 0) -> Study:
    """Each row measured several times, with an error of that many standard deviations."""
    subject = np.repeat(np.arange(len(data.X)), copies)
    X = data.X.iloc[subject].reset_index(drop=True)
    X += error * data.X.std().to_numpy() * np.random.default_rng([seed, 3]).standard_normal(X.shape)
    return Study(replace(data, X=X, y=data.y[subject]), subject)


def doubled(seed: int = 0) -> Study:
    """100 independent variables in two groups of 100 samples, each present twice."""
    return replicated(noise(100, [100, 100], seed), 2)


def tripled(seed: int = 0) -> Study:
    """The same with three noisy technical replicates of each sample."""
    return replicated(noise(100, [100, 100], seed), 3, 0.3, seed)


def biopsies(seed: int = 0, patients: int = 60, correlation: float = 0.7) -> Study:
    """latent(30) in two groups of patients, with three biopsies of each."""
    subject = np.repeat(np.arange(2 * patients), 3)
    return _sharing(latent(30, [3 * patients] * 2, seed), subject, correlation, seed)


def paired(seed: int = 0, patients: int = 100, correlation: float = 0.7, shift: float = 0.0) -> Study:
    """latent(40) in the tumour and the normal tissue of each patient. `shift` is as in `donors`."""
    data = _shifted(latent(40, [patients] * 2, seed), shift, np.random.default_rng([seed, 4]))
    return _sharing(data, np.tile(np.arange(patients), 2), correlation, seed)


def donors(seed: int = 0, shift: float = 0.0, each: int = 5, cells: int = 400) -> Study:
    """latent(40) in two groups of donors, whose means vary by N(0, 0.2²) and weights by N(0, 0.1²).

    One edge in ten is larger by `shift` in the second group; `data.coefficients` shows which.
    """
    rng = np.random.default_rng([seed, 4])
    data = _shifted(latent(40, [each * cells] * 2, seed), shift, rng)
    weights = np.repeat(data.coefficients, each, axis=0)
    weights += rng.normal(0, 0.1, weights.shape)
    own = sample(40, [cells] * (2 * each), data.arcs, weights, data.variances[0], random_state=rng)
    subject = np.repeat(np.arange(2 * each), cells)
    return Study(replace(data, X=own.X + rng.normal(0, 0.2, (2 * each, 40))[subject]), subject)


def gaps(data: Simulation, share: float, kind: str = "random", seed: int = 0) -> Simulation:
    """The table with a share of its values removed.

    They go at "random"; as the "lowest" of each variable; "mostly low", as under a blurred detection limit;
    or at random but "uneven", with a quarter of the share missing in the first group and seven quarters of it
    in the last.
    """
    chance = np.random.default_rng([seed, 5]).random(data.X.shape)
    tilt = pd.Series(np.linspace(0.25, 1.75, len(data.labels)), data.labels)[data.y].to_numpy()
    blurred = data.X + 0.8 * data.X.std().to_numpy() * ndtri(chance)
    places = {"random": chance, "uneven": chance / tilt[:, None]}
    place = places[kind] if kind in places else {"lowest": data.X, "mostly low": blurred}[kind].rank(pct=True)
    return replace(data, X=data.X.mask(place <= share))


def mutation(seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """x -> m by one logistic law in two groups of 300, x being 2.5 lower in the second. a and b are noise."""
    rng = np.random.default_rng(seed)
    y = np.repeat(["g0", "g1"], 300)
    x, a, b = rng.standard_normal((3, 600))
    x -= 2.5 * (y == "g1")
    return pd.DataFrame({"x": x, "m": (rng.random(600) < expit(1.5 * x)).astype(float), "a": a, "b": b}), y


def _shifted(data: Simulation, shift: float, rng: np.random.Generator) -> Simulation:
    """The truth with a tenth of the second group's weights shifted. The rows are still to be drawn."""
    coefficients = np.array(data.coefficients)
    coefficients[1, rng.choice(len(data.arcs), len(data.arcs) // 10, replace=False)] += shift
    return replace(data, coefficients=coefficients)


def _sharing(data: Simulation, subject: np.ndarray, correlation: float, seed: int) -> Study:
    """New rows whose noise terms have that correlation within a subject."""
    rng = np.random.default_rng([seed, 6])
    values = correlation**0.5 * rng.standard_normal(data.X.shape)[subject]
    values += (1 - correlation) ** 0.5 * rng.standard_normal(data.X.shape)
    for label, variances in zip(data.labels, data.variances, strict=True):
        mixing = np.linalg.inv(np.eye(len(variances)) - data.weights(label).to_numpy())
        values[data.y == label] = values[data.y == label] * np.sqrt(variances) @ mixing
    return Study(replace(data, X=pd.DataFrame(values, columns=data.X.columns)), subject)
