"""GIES: one DAG from conditions that perturb some of its variables."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from pcalg_joint.data.tables import name_index
from pcalg_joint.errors import InputError
from pcalg_joint.estimators.base import SearchEstimator
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.networks import SquareTables
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.screens.conditions import ByCondition
from pcalg_joint.screens.record import Screen
from pcalg_joint.settings import check_choice, check_number


class GIES(SearchEstimator):
    """Estimate one network from perturbations, such as a CRISPR screen or a panel of drugs.

    A condition may shift a target's equation, change its noise, or cut its parents. The fit finds out which,
    and finds targets that were not named. It extends GIES (Hauser and Bühlmann, 2012), where all are cut.

    Parameters
    ----------
    targets : mapping, "labels" or "unknown"
        The names of each condition's targets, as in ``{"control": [], "u0126": ["Mek"]}``; or "labels" if
        each label names its target, as ``TP53_2`` does; or "unknown".
    control : label or list of labels, optional
        The unperturbed conditions. ``"NT"`` also covers ``NT_1``, ``NT_2`` and so on.
    center : {"auto", "condition", "pooled"}
        "auto" weighs the conditions' means as the data deserve. The others take every named target to be
        cut, and either centre each condition or fit one intercept, as pcalg does.
    penalty, max_parents, refine, restarts, knowledge, engine, n_jobs, time_limit, progress, random_state
        As for `JointGES`.
    factors, counts, missing, replicates, outliers, rank_screen, revise, resamples
        Likewise. With ``refine=False`` and ``center="pooled"``, which is pcalg's GIES, "auto" is off.

    Attributes
    ----------
    edges_ : DataFrame
        Each edge once. Its ``group`` is the first control.
    targets_ : dict
        The variables that each condition was found to act on.
    screen_ : Screen
        Each target's effect and probability, failed guides, shared responses and the held-out check.
    graph_ : Graph
    graphs_, weights_ : mapping
        Each condition's graph, and weights as [source, target]: the network without the edges that it cuts.
    variances_ : DataFrame
        The noise variances, variables by conditions.
    dag_, penalty_, engine_, n_samples_, group_sizes_
        As for `JointGES`.

    Examples
    --------
    >>> from pcalg_joint.simulate import sample
    >>> chain = sample(3, [200, 200], [(0, 1), (1, 2)], 0.8, targets=[[], [1]], random_state=0)
    >>> GIES(chain.targets, engine="builtin").fit(chain.X, chain.y).graph_
    Graph(3 nodes, 2 edges: X0 -> X1, X1 -> X2)
    """

    def __init__(
        self,
        targets: Mapping[Hashable, Any] | str | None = None,
        *,
        control: Any = None,
        center: str = "auto",
        penalty: float | str = "auto",
        max_parents: int | None = None,
        refine: bool = True,
        restarts: int = 0,
        knowledge: Knowledge | None = None,
        engine: str = "auto",
        factors: int | str = "auto",
        counts: bool | str = "auto",
        missing: str = "estimate",
        replicates: bool | str = "auto",
        outliers: bool | str = "auto",
        rank_screen: bool | str = "auto",
        revise: bool | str = "auto",
        resamples: int | str = "auto",
        n_jobs: int | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
        random_state: Any = 0,
    ) -> None:
        self.targets = targets
        self.control = control
        self.center = center
        self.penalty = penalty
        self.max_parents = max_parents
        self.refine = refine
        self.restarts = restarts
        self.knowledge = knowledge
        self.engine = engine
        self.factors = factors
        self.counts = counts
        self.missing = missing
        self.replicates = replicates
        self.outliers = outliers
        self.rank_screen = rank_screen
        self.revise = revise
        self.resamples = resamples
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state

    def make_plan(self) -> Plan:
        """The settings, checked, as the stages of a fit."""
        check_choice("center", self.center, ("auto", "condition", "pooled"))
        if isinstance(self.targets, str) and self.targets == "unknown" and self.center != "auto":
            raise InputError("Unknown targets can be found only with center='auto'.")
        return Plan.of("GIES", not self.refine and self.center == "pooled", self.get_params())

    @property
    def screen_(self) -> Screen:
        """What the fit found of the conditions."""
        if (screen := self._result().screen) is None:
            raise NotFittedError("This result does not describe its conditions. Call fit for that.")
        return screen

    @cached_property
    def targets_(self) -> dict[Hashable, list[Hashable]]:
        """The variables that each condition acts on, likeliest first. See ``screen_.targets``."""
        return self.screen_.targets_by_condition()

    @property
    def weights_(self) -> Mapping[Hashable, pd.DataFrame]:  # type: ignore[override]
        """Each condition's weights, [source, target], in the data's units."""
        fit = self._result()

        def table(condition: int) -> pd.DataFrame:
            own = fit.network_of(condition)
            return SquareTables(own.nodes, own.labels, own.arcs, own.weights)[own.labels[0]]

        return ByCondition(self.labels_, table)

    @cached_property
    def variances_(self) -> pd.DataFrame:
        """The noise variances, a row for each variable and a column for each condition."""
        fit = self._result()
        variances = (fit.fitted if fit.screen is None else fit.screen.equations).variances.T
        return pd.DataFrame(variances, name_index(self.nodes_), name_index(self.labels_), copy=True)

    def predict_shift(self, shifts: Mapping[Hashable, float], interval: float | None = None) -> Any:
        """Every variable's change in mean under an intervention, which need not have been run.

        Parameters
        ----------
        shifts : mapping
            What is added to each target's equation, in the data's units: ``{"GENE3": -1.4}`` is a 75%
            knock-down on a scale of natural logarithms.
        interval : float, optional
            A level such as 0.95. The interval covers the doubt about the edges, their directions and weights.

        Returns
        -------
        Series, or with ``interval`` a DataFrame of shift, low and high
        """
        predictor, network = self.screen_.predictor, self._result().fitted
        if not isinstance(shifts, Mapping | pd.Series):
            raise InputError(
                f"shifts must map each target to its shift, as in {{'TP53': -1.4}}; got {shifts!r}."
            )
        shift, index = np.zeros(len(self.nodes_)), NameIndex(self.nodes_, "variable")
        for name, size in shifts.items():
            check_number(f"The shift of {name!r}", size, "a finite number", np.isfinite)
            shift[index[name]] = size
        change = pd.Series(predictor.mean(shift[None])[0] + 0.0, name_index(self.nodes_), name="shift")
        if interval is None:
            return change
        check_number("interval", interval, "a level between 0 and 1", lambda level: 0 < level < 1)
        chances = network.probabilities, network.direction_probabilities
        draws = predictor.draws(
            shift, *(np.ones(len(network.arcs)) if own is None else own[0] for own in chances)
        )
        low, high = np.quantile(draws, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
        return change.to_frame().assign(low=np.minimum(low, change), high=np.maximum(high, change))
