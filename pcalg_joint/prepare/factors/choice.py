"""How many factors there are: as many as beat the edges that could take their place."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.prepare.factors.model import Model, Solution

# A search on confounded data is slow, unless its nodes may have few more parents than they have now.
_MORE_PARENTS = 3
# A sparse graph never makes up for a factor that earns its price this many times over.
_SAFE_GAIN = 3
# A variable that tells this much about a factor, beside what all variables tell, may be that factor, or is.
_MAY_BE_MEASURED, _IS_MEASURED, _MOST_TOLD = 0.4, 1.5, 3.0
# As a share of a factor's price: about what one search, or one row more or less, changes in a fit's value.
_TEMPERATURE, _LEAST_WEIGHT = 0.5, 0.02
# From this many factors it is quicker to go down one at a time than by halves.
_FEW = 6
# A group in which the variable tells less than this does not hold it as a factor.
_LEAST_TOLD = 0.2
_SPARSE_STEPS, _MOST_STEPS = 15, 40

_value = attrgetter("value")


def best_solution(model: Model, start: Floats, most: Indices, is_fixed: bool) -> Solution:
    """Go from the loadings ``start`` to the best model within reach, with at most ``most`` factors."""
    nothing, refill = start[:, :, :0], model.first_refill()
    arcs = model.search(start, refill, None, is_dense=False, is_guess=True)
    plain = model.fit(arcs, nothing, refill)
    if not is_fixed and not model.lost.size and (model.net_gains(model.next_factor(plain)[0]) <= 0).all():
        return plain
    first = model.fit(arcs, start, refill)
    best = max(first, model.settle(first, first.loadings), key=_value)
    if is_fixed:
        return best
    # A dense graph is the usual source of false factors, and the search without any is the quickest way out.
    rival = model.settle(best, nothing) if best.is_dense else None
    if rival is None or rival.value < best.value + best.counts @ model.prices[:, 0] / 2:
        best = _descend(model, _by_halving(model, best, start), most)
    if rival is None and (model.is_small or not _is_beyond_doubt(model, best)):
        rival = model.settle(best, nothing, _most_parents(best))
        if model.is_small and best.value > rival.value > best.value - model.prices.sum():
            rival = model.fit(model.search(nothing, rival.refill, None, is_dense=True), nothing, rival.refill)
    return best if rival is None or best.value >= rival.value else _descend(model, rival, most)


def close_rivals(model: Model, best: Solution) -> list[tuple[float, Solution]]:
    """The solutions that fit almost as well as ``best`` with other numbers of factors, and their weights."""
    tried = [
        own for own in model.tried if own.value < best.value and _most_telling(model, own)[1] <= _IS_MEASURED
    ]
    by_counts = {tuple(own.counts): own for own in [*sorted(tried, key=_value), best]}
    unit = max(_TEMPERATURE * model.prices.mean(), 1e-9)
    weights = np.exp([(own.value - best.value) / unit for own in by_counts.values()])
    weights *= weights > _LEAST_WEIGHT
    return [pair for pair in zip(weights / weights.sum(), by_counts.values(), strict=True) if pair[0]]


def _is_beyond_doubt(model: Model, solution: Solution) -> bool:
    """Whether there are factors, all strong and all shown by many variables."""
    is_weak = (solution.strengths > 1) & (model.net_gains(solution.strengths) < _SAFE_GAIN * model.prices)
    return bool(is_weak.size and not is_weak.any() and _most_telling(model, solution)[1] < _MAY_BE_MEASURED)


def _descend(model: Model, best: Solution, most: Indices) -> Solution:
    for _ in range(_MOST_STEPS):
        if (better := _better(model, best, most)) is None:
            break
        best = better
    return best


def _by_halving(model: Model, best: Solution, start: Floats) -> Solution:
    """Start again from half of the candidates, while that helps: false factors hide edges for a long time."""
    count = best.counts.max()
    while count > _FEW:
        count = (count + 1) // 2
        trial = model.settle(best, start[:, :, :count], _most_parents(best))
        if trial.value <= best.value:
            break
        best, count = trial, min(count, trial.counts.max())
    return best


def _better(model: Model, best: Solution, most: Indices) -> Solution | None:
    if not best.is_settled:
        return max(
            best._replace(is_settled=True), model.settle(best, best.loadings, _most_parents(best)), key=_value
        )
    variable, told = _most_telling(model, best)
    if told > _MAY_BE_MEASURED:
        trial = model.settle(best, _without_factor_of(model, best, variable), _most_parents(best))
        # A hub of very many children pays more for its edges than a factor does for its loadings.
        excess = (trial.arcs == variable).sum() * model.score.table.cost[1] - model.prices.sum() / 2
        # A count shows its hub through noise, which the factor is free of and the edges are not.
        allowance = np.inf if model.noise[:, variable].any() else max(excess, 0)
        if trial.value + (allowance if told > _IS_MEASURED else 0) > best.value:
            return trial
    trials = (
        model.settle(best, loadings, _most_parents(best)) for loadings in _neighbours(model, best, most)
    )
    least = best.value + model.score.table.cost[1]
    return next((trial for trial in trials if trial.value > least and _is_hidden(model, trial, best)), None)


def _neighbours(model: Model, best: Solution, most: Indices) -> Iterator[Floats]:
    """The loadings without the weakest factors, and with one more."""
    is_last = np.arange(1, best.strengths.shape[1] + 1) == best.counts[:, None]
    is_weak = is_last & (best.is_dense | (model.net_gains(best.strengths) < _SAFE_GAIN * model.prices))
    is_extra = is_weak & (best.counts == best.counts.max())[:, None]
    if is_extra.any() and (is_extra != is_weak).any():
        yield best.loadings * ~is_extra[:, None]
    if is_weak.any():
        yield best.loadings * ~is_weak[:, None]
    strength, loadings = model.next_factor(best)
    is_wanted = (model.net_gains(strength) > 0) & (best.counts < most)[:, None]
    if is_wanted.any():
        yield _packed(np.concatenate([best.loadings, loadings * is_wanted[:, None]], axis=2))


def _is_hidden(model: Model, trial: Solution, best: Solution) -> bool:
    """Whether a trial brings back no factor that is a measured variable."""
    return bool(trial.counts.sum() < best.counts.sum()) or _most_telling(model, trial)[1] <= _IS_MEASURED


def _most_parents(solution: Solution) -> int | None:
    return (
        None
        if solution.is_dense
        else int(np.bincount(solution.arcs[:, 1], minlength=1).max()) + _MORE_PARENTS
    )


def _most_telling(model: Model, solution: Solution) -> tuple[int, float]:
    """The variable that is closest to being a factor in the groups together, and how much it tells."""
    if not solution.loadings.size:
        return 0, 0.0
    told = np.average(_telling(model, solution), axis=0, weights=model.worth * (solution.counts > 0))
    variable = int(np.lexsort((model.ranks, told.round(9)))[-1])
    return variable, float(told[variable])


def _telling(model: Model, solution: Solution) -> Floats:
    """The scores' error over each variable's own noise, in each group.

    It is far below 1 where many variables show a factor, and above 1 where one variable is the factor.
    """
    explained = np.square(model.correlations @ solution.filters)
    error = (explained / solution.strengths[:, None]).sum(axis=2)
    return np.minimum(error / np.maximum(1 - explained.sum(axis=2) - model.noise, 1e-12), _MOST_TOLD)


def _without_factor_of(model: Model, solution: Solution, variable: int) -> Floats:
    """The loadings without a hub's own noise: of the factors that move it, the one that moves fewest."""
    loadings, own = solution.loadings, solution.loadings[:, variable, :, None]
    relative = loadings / np.sqrt(1 - np.square(loadings).sum(axis=2, keepdims=True)).clip(1e-6)
    chance, ridge = 4 / model.worth[:, None, None], 1e-9 * np.eye(loadings.shape[2])
    direction = _unit(own)
    for _ in range(_SPARSE_STEPS):
        weighted = relative / (np.square(relative @ direction) + chance)
        direction = _unit(np.linalg.solve(weighted.swapaxes(1, 2) @ relative + ridge, own))
    direction *= _telling(model, solution)[:, variable, None, None] > _LEAST_TOLD
    return _packed(loadings - loadings @ direction * direction.swapaxes(1, 2))


def _unit(columns: Floats) -> Floats:
    return columns / np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300)


def _packed(loadings: Floats) -> Floats:
    """The same covariance from as few columns as will do, the zero ones last."""
    basis, sizes, _ = np.linalg.svd(loadings, full_matrices=False)
    sizes *= sizes > 1e-7
    return (basis * sizes[:, None])[:, :, : np.count_nonzero(sizes, axis=1).max()]
