"""The records that the stages hand on: the prepared groups, and the one Fit that everything else reads."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from pcalg_joint.data.groups import Floats, Groups, Indices
from pcalg_joint.errors import InputError
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.graphs.networks import Networks
from pcalg_joint.jesc.posterior import Posterior
from pcalg_joint.jesc.ranking import ranked_edges
from pcalg_joint.lookup import NameIndex
from pcalg_joint.pipeline.plan import Plan
from pcalg_joint.prepare.condensed import condensed
from pcalg_joint.prepare.counts.levels import CountModel
from pcalg_joint.prepare.counts.noise import remove_noise
from pcalg_joint.prepare.factors import Factors, remove_factors
from pcalg_joint.screens.conditions import ByCondition
from pcalg_joint.screens.record import Screen
from pcalg_joint.selection.intervals import WeightIntervals
from pcalg_joint.support.record import Support

# In values. A copy of such a table costs next to nothing.
SMALL_TABLE = 2**24
# With 8 variables to a factor, halves of a study reversed one arrow in six. With 30 or more, hardly any.
_VARIABLES_TO_FIX_A_FACTOR = 20
# This is 2% of the values. With fewer gaps, a second cohort confirms as many sure edges as with none.
_FEW_GAPS = 1.04


@dataclass(frozen=True, eq=False)
class Prepared:
    """Groups that are ready for a score, the plan as resolved on them, and what was taken out."""

    plan: Plan
    groups: Groups
    counts: CountModel | None
    factors: Factors
    left_out: tuple[Hashable, ...]
    # The rows used, some of which covariates may have used up since.
    sizes: Indices
    # The groups with any counting noise still in them, which tests need to see their sampling error.
    readings: Groups
    # The same before the factors were taken out, unless they were overwritten.
    confounded: Groups | None = None
    # Each group's worth before its gaps were filled, over its worth after.
    inflation_by_gaps: Floats | float = 1.0
    # For a part of the rows: the user's knowledge together with the coincidences that all the rows showed.
    screened: Constraints | None = None

    def constraints(self) -> Constraints | None:
        """The user's knowledge of the variables that remain."""
        if self.screened is not None:
            return self.screened
        knowledge = self.plan.knowledge
        return None if knowledge is None else knowledge.without(self.left_out).resolve(self.groups.names)

    @property
    def has_noise(self) -> bool:
        return self.readings.noise is not None

    @property
    def inflation(self) -> Floats:
        """For each network, how many rows it takes to make up for the gaps and the counting noise of one."""
        before, after = self.readings.worth * self.inflation_by_gaps, self.groups.worth
        return np.atleast_1d(before.sum() / after.sum() if self.plan.shares_one_network else before / after)

    @property
    def is_pulled(self) -> bool:
        """Whether a pilot's DAG has left its mark on the rows, by taking out noise or by filling gaps."""
        return self.has_noise or bool(np.max(self.inflation_by_gaps) > _FEW_GAPS)

    @property
    def with_factors(self) -> Groups | None:
        """The groups before any factors were taken out, if the table is small enough to be kept twice."""
        if self.confounded is None or self.confounded.columns.size > SMALL_TABLE:
            return None
        return self.confounded if self.factors.n else None

    def as_measured(self) -> Groups | None:
        """Rows that rest neither on our factors nor on a pilot of the counts, if ``groups`` do."""
        groups = self.with_factors or (condensed(self.readings) if self.has_noise else None)
        return groups.pooled() if groups and self.plan.shares_one_network else groups

    @property
    def factors_are_in_doubt(self) -> bool:
        """Whether the factors rest on so few values that they could have been fitted to suit another DAG."""
        return (
            self.with_factors is not None
            and len(self.groups.names) <= _VARIABLES_TO_FIX_A_FACTOR * self.factors.n
        )

    def without_factors(self, part: Groups) -> Groups:
        """A part of ``confounded``, less as many factors as all the rows have, found in that part alone."""
        shared = self.plan.shares_one_network
        return remove_noise(remove_factors(part, self.factors.n, shared, overwrite=True)[0], shared)

    def on(self, groups: Groups, **changes: Any) -> "Prepared":
        """The same plan for one of many quiet fits to a part of these groups, none of which resamples."""
        engine = "builtin" if self.plan.engine == "auto" else self.plan.engine
        quiet: dict[str, Any] = {"engine": engine, "resamples": 0, "n_jobs": 1, "progress": False}
        plan = replace(self.plan, **(quiet | changes))
        return replace(self, plan=plan, groups=groups, sizes=groups.sizes, readings=groups, confounded=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """All that a fit found. It holds no rows of the data.

    Attributes
    ----------
    plan : Plan
        What ran.
    nodes, labels, left_out : tuple
        The variables, the groups, and the variables that could not be used.
    sizes, worth : ndarray of shape (K,)
        Each group's rows, and the independent rows that they were worth.
    n_subjects : int or None
    scales : ndarray of shape (p,)
        The standard deviations within groups, which turn weights into standardised ones.
    graph : Graph
        The union.
    networks : Networks or None
        None after the search alone. Conditions that share a network hold it as one group.
    screen : Screen or None
        What each of those conditions does to it.
    penalty, engine
        The cost of a node's first parent and the engine that ran, where there was a search.
    counts, factors, posterior
        The count model if there was one, the hidden factors, and JESC's posterior.
    support : Support or None
        The vote on every candidate edge, unless ``resamples`` was 0. For JESC it only bounds the posterior.
    intervals : WeightIntervals or None
        Likewise, every arc's weight in every group, with its interval.
    notes : tuple of str
        What was left out or allowed for.
    """

    plan: Plan
    nodes: tuple[Hashable, ...]
    labels: tuple[Hashable, ...]
    left_out: tuple[Hashable, ...] = ()
    sizes: Indices
    worth: Indices
    n_subjects: int | None = None
    scales: Floats
    graph: Graph
    networks: Networks | None
    penalty: float | None = None
    engine: str | None = None
    counts: CountModel | None = None
    factors: Factors
    posterior: Posterior | None = None
    support: Support | None = None
    intervals: WeightIntervals | None = None
    screen: Screen | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, prepared: Prepared, graph: Graph, networks: Networks | None, **found: Any) -> "Fit":
        groups, support = prepared.groups, found.get("support")
        engine = found.get("engine") or prepared.plan.engine
        return cls(
            plan=replace(prepared.plan, resamples=support.n_resamples if support else 0, engine=engine),
            nodes=groups.names,
            labels=groups.labels,
            left_out=prepared.left_out,
            sizes=prepared.sizes,
            worth=groups.worth,
            n_subjects=None if groups.subjects is None else len(np.unique(groups.subjects)),
            scales=groups.pooled_scales,
            graph=graph,
            networks=networks,
            counts=prepared.counts,
            factors=prepared.factors,
            notes=groups.notes,
            **found,
        )

    @property
    def fitted(self) -> Networks:
        """The networks, or an error after the search alone."""
        if self.networks is None:
            raise NotFittedError("fit_union finds the union alone. Call fit for each group's network.")
        return self.networks

    @property
    def graphs(self) -> Mapping[Hashable, Graph]:
        """Each group's graph. A screen's are made when asked for, since it may have thousands."""
        graphs = ByCondition(self.labels, lambda group: self.network_of(group).graph_of(0))
        return self._graphs if self.screen is None else graphs

    @cached_property
    def _graphs(self) -> dict[Hashable, Graph]:
        return {label: self.fitted.graph_of(group) for group, label in enumerate(self.labels)}

    def network_of(self, group: int) -> Networks:
        """One group's equations alone."""
        if self.screen is None:
            return self.fitted.take(group)
        return self.screen.equations.network_of(self.fitted, group, self.labels[group])

    def by_label(self, values: Indices) -> dict[Hashable, int]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def edge_table(self) -> pd.DataFrame:
        """A row for each edge of each group; of a screen's one network, under its control."""
        return self.fitted.edge_table()

    def edge_probabilities(self, minimum: float) -> pd.DataFrame:
        """The candidate edges above a probability, kept or not, best first."""
        if self.posterior is not None:
            is_order_given = self.plan.order is not None
            return ranked_edges(self.posterior, self.fitted, self.support, is_order_given, minimum)
        if self.support is None:
            raise InputError("This fit has no probabilities for its candidates. They need resamples above 0.")
        return self.support.table(self.fitted, minimum)

    def to_networkx(self, group: Hashable | None = None) -> Any:
        """A DiGraph of one group, or of the union. An undirected edge goes both ways.

        A group's edges have ``weight``, ``directed`` and any probabilities. The union's have each group's,
        as ``weight_<label>`` and so on, and as ``weight`` and ``probability`` the largest of them.
        """
        networks = self.fitted if group is None else self.network_of(NameIndex(self.labels, "group")[group])
        return networks.to_networkx(self.graph, group)
