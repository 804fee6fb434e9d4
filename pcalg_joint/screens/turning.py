"""Fitting a DAG's equations, and turning its edges until the conditions need the fewest targets."""

from collections.abc import Iterator

import numpy as np

from pcalg_joint.data.groups import Floats
from pcalg_joint.graphs.graph import Graph
from pcalg_joint.graphs.knowledge import Constraints
from pcalg_joint.progress import Progress
from pcalg_joint.screens.cells import Cells
from pcalg_joint.screens.changes import Changes, Model
from pcalg_joint.screens.design import Design, Mask
from pcalg_joint.screens.equations import Departures, Equation, fit_equations, side_by_side
from pcalg_joint.screens.reading import CLEAR, Reading

_MOST_SWEEPS = 30
_FEW_VARIABLES = 30
# An edge turns if that fits better by this much, in log units.
_LEAST_GAIN = 1.0
# Keeps the logarithm of a constant's variance finite.
_LEAST_NOISE = 0.01


class Reader:
    """Fits equations, and remembers them from one DAG to the next."""

    def __init__(self, cells: Cells, design: Design, constraints: Constraints | None, bar: Progress) -> None:
        self.cells, self.design, self.constraints, self.bar = cells, design, constraints, bar
        self._known: dict[tuple[tuple[int, ...], bytes], Equation] = {}

    def read(self, dag: Graph, is_suspect: Mask, last: Reading | None = None) -> Reading:
        """Read the DAG, or one with the same fit within conditions that needs fewer targets.

        A few changed equations hardly move the background of many, so that goes on from the ``last`` reading.
        """
        first = self._equations(list(enumerate(dag.parent_sets())), is_suspect)
        are_few = len(first) <= _FEW_VARIABLES
        equations, seen, model, changes = self._settle(
            list(first), is_suspect, False, None if are_few else last
        )
        # Among few variables a target and a reversed edge can be most departures, and so pass for a batch.
        if are_few and _batch_share(model, self.cells) > 1:
            calm = self._settle(first, is_suspect, is_calm=True)
            # Batch shifts have a size to fit, and so must be clearly better.
            is_calmer = _batch_share(calm[2], self.cells) < _batch_share(model, self.cells) / 2
            if is_calmer and calm[3].fit.sum() > changes.fit.sum() - CLEAR:
                equations, seen, model, changes = calm
        return Reading.of(self.cells, equations, seen, model, changes)

    def _settle(
        self, equations: list[Equation], is_suspect: Mask, is_calm: bool, last: Reading | None = None
    ) -> tuple[list[Equation], Departures, Model, Changes]:
        seen, nodes = side_by_side(equations), np.arange(len(equations))
        if last is None:
            model, changes = Model.first_guess(seen, self.design, is_calm)
        else:
            model, changes = last.model, last.model.changes(seen, nodes, last.changes.usual)
        # A calm start turns its edges before the wrong ones can be learnt as a batch.
        if not is_calm:
            model, changes = model.learnt(seen, changes)
        if self._turn_edges(equations, model, changes, is_suspect) or is_calm:
            seen = side_by_side(equations)
            if is_calm:
                model, changes = Model.first_guess(seen, self.design, is_calm)
            else:
                changes = model.changes(seen, nodes, changes.usual)
            model, changes = model.learnt(seen, changes)
        return equations, seen, model, changes

    def _equations(self, wanted: list[tuple[int, list[int]]], is_suspect: Mask) -> list[Equation]:
        """The equation of each node on its parents."""
        keys = [((*sorted(parents), node), is_suspect[:, node].tobytes()) for node, parents in wanted]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        fitted = fit_equations(self.cells, [family for family, _ in new], is_suspect, self.bar)
        self._known.update(zip(new, fitted, strict=True))
        return [self._known[key] for key in keys]

    def _turn_edges(
        self, equations: list[Equation], model: Model, changes: Changes, is_suspect: Mask
    ) -> bool:
        """Turn edges while that needs fewer targets. Returns whether any turned.

        An edge that points the wrong way makes both of its ends look targeted. A search cannot mend that,
        since it takes the targets as given. The ends share their other parents, so the cells fit as well as
        before, and the next search drops what is not needed.
        """
        usual, fit, has_turned = changes.usual.copy(), changes.fit.copy(), False
        is_fresh = np.ones(len(equations), bool)
        # A target whose mean stays leaves little trace of a wrong direction, so its edges are tried anyway.
        is_quiet = np.asarray(((usual < 0.5) & (changes.still > 0.5)).any(axis=0))
        for _ in range(_MOST_SWEEPS):
            pairs = [
                pair for pair in self._worth_turning(equations, usual < 0.5, is_quiet) if is_fresh[pair].any()
            ]
            if not pairs:
                break
            wanted = []
            for source, target in pairs:
                others = list({*equations[source].parents, *equations[target].parents} - {source})
                wanted += [(source, [*others, target]), (target, others)]
            turned = self._equations(wanted, is_suspect)
            ends = np.array(pairs)
            seen, first_guess = side_by_side(turned), np.repeat(usual[:, ends].min(axis=2), 2, axis=1)
            trial = model.changes(seen, ends.ravel(), model.changes(seen, ends.ravel(), first_guess).usual)
            now = side_by_side([equations[node] for node in ends.ravel()])
            gains = (
                trial.fit
                - fit[ends.ravel()]
                + _rest_of_gain(model, now, seen, 1 - first_guess, trial.noise.variance)
            )
            gains = gains.reshape(-1, 2).sum(axis=1)
            is_fresh[:] = False
            for best in np.argsort(-gains)[: np.count_nonzero(gains > _LEAST_GAIN)]:
                if not is_fresh[ends[best]].any() and _is_only_path(equations, *ends[best]):
                    for place, node in enumerate(ends[best], 2 * best):
                        equations[node], fit[node] = turned[place], trial.fit[place]
                        usual[:, node], is_fresh[node] = trial.usual[:, place], True
                    has_turned = True
        return has_turned

    def _worth_turning(self, equations: list[Equation], is_hit: Mask, is_quiet: Mask) -> Iterator[list[int]]:
        """Edges at a surprise or quiet target that turn for free, and any with both ends hit at once."""
        is_surprise = is_hit != self.design.named
        is_odd = is_quiet | is_surprise.any(axis=0)
        for own in equations:
            for pair in ([source, own.node] for source in own.parents if is_odd[source] or is_odd[own.node]):
                is_free = set(own.parents) == {pair[0], *equations[pair[0]].parents}
                is_shared = (is_hit[:, pair].all(axis=1) & is_surprise[:, pair].any(axis=1)).any()
                if (is_free or is_shared) and (
                    self.constraints is None or self.constraints.allows(*pair[::-1])
                ):
                    yield pair


def _batch_share(model: Model, cells: Cells) -> float:
    """The largest batch variance, of a mean or of the noise, as a multiple of the sampling variance."""
    return float((np.maximum(model.shifts.batch, model.noise.batch / 2) / cells.mean_errors).max())


def _is_only_path(equations: list[Equation], source: int, target: int) -> bool:
    """Whether an edge is the only way from its source to its target, so that turning it closes no cycle."""
    above = news = set(equations[target].parents) - {source}
    while news := {parent for node in news for parent in equations[node].parents} - above:
        above = above | news
    return source not in above


def _rest_of_gain(model: Model, now: Departures, turned: Departures, acts: Floats, spread: Floats) -> Floats:
    """What the densities of departures miss of a turn. The columns are the two ends of each edge."""
    batch, noise_batch = model.shifts.batch[:, None], model.noise.batch[:, None]
    # An equation that is only measured more precisely does not fit better.
    units = (turned.shift_errors + batch) / (now.shift_errors + batch)
    units *= (turned.noise_errors + noise_batch) / (now.noise_errors + noise_batch)
    # Under the wrong direction no one weight suits both the conditions that act and the rest. This is
    # tempered as the evidence for a cut is, which makes up for it where the parents are gone.
    precision = 1 / spread.reshape(len(acts), -1, 2).mean(axis=2).repeat(2, axis=1)
    acting, rest = acts * precision, (1 - acts) * precision + _LEAST_NOISE
    before, after = ((own.noise + _LEAST_NOISE) * own.sd**2 for own in (now, turned))
    in_rest = np.log((rest * before).sum(axis=0) / (rest * after).sum(axis=0))
    gains = (np.log(units) / 2 + acting * np.log(before / after)).sum(axis=0)
    return gains + np.minimum(rest.sum(axis=0), acting.sum(axis=0)) * in_rest
