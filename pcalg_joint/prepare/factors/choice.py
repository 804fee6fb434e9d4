"""How many factors there are: as many as beat the edges that could take their place."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.groups import Floats, Indices
from pcalg_joint.prepare.factors.equations import outer
from pcalg_joint.prepare.factors.model import DROP_MARGIN, Model, Solution, are_tight
from pcalg_joint.prepare.factors.refill import Refill, first_guesses

# A variable that tells this much about a factor, beside what all variables tell, may be that factor, or is.
_MAY_BE_MEASURED, _IS_MEASURED, _MOST_TOLD = 0.4, 1.5, 3.0
# As a share of a factor's price: about what one search, or one row more or less, changes in a fit's value.
_TEMPERATURE, _LEAST_WEIGHT = 0.5, 0.02
# Going down, the share of the factors that each step keeps, and the loss in prices at which it ends.
_KEPT_A_STEP, _DEEPEST_DIP = 7 / 8, 0.5
# A group in which the variable tells less than this does not hold it as a factor.
_LEAST_TOLD = 0.2
# A counted hub has under this share of its targets' own variance, by this many standard errors.
_HUBS_SHARE, _SURE = 0.5, 3.0
# More rows than this show every error of guessed loadings as edges, which are slow to find and of no use.
_ROWS_FOR_A_GUESS = 3000
# At this multiple of their cost only the strong edges enter.
_THINNING = 3
# A search under all of the factors is slow without a cap.
_FIRST_PARENTS = 6
_SPARSE_STEPS, _MOST_STEPS = 15, 40

_value = attrgetter("value")


def best_solution(model: Model, start: Floats, most: Indices, is_fixed: bool) -> Solution:
    """Go from the loadings ``start`` to the best model within reach, with at most ``most`` factors."""
    refills = first_guesses(model.correlations, model.lost, model.scales, model.ranks)
    best = max((_first(model, start, refill, is_fixed) for refill in refills), key=_value)
    if is_fixed or not best.loadings.size + model.lost.size:
        return best
    rival = None
    if model.is_small and best.loadings.size:
        # On few variables the search without factors is cheap, and the quickest way out of false ones.
        rival = _without_factors(model, best)
        probe = model.fit(rival.arcs, best.loadings, rival.refill, afresh=True)
        # A sparse graph is quick to search again, so there even a losing factor is followed up.
        has_trace = probe.loadings.size and (probe.value > rival.value or not best.is_dense)
        # A tight factor may be losing only for the false ones beside it.
        is_tight = not best.is_dense and are_tight(best.strengths, best.loadings).any()
        if not (has_trace or is_tight) and rival.value > best.value + best.counts @ model.prices[:, 0] / 2:
            return rival
        rival = max(rival, probe, key=_value)
    best = _descend(model, model.settle(best, afresh=True), most)
    if rival is None and best.loadings.size and not _is_beyond_doubt(model, best):
        rival = _without_factors(model, best)
    elif rival is not None and rival.value > best.value - model.prices.sum():
        rival = max(model.settle(rival), _plain_from_scratch(model, rival), key=_value)
    if rival is None or not (_wins(model, rival, best) if rival.loadings.size else rival.value > best.value):
        return best
    return _descend(model, rival, most)


def _first(model: Model, components: Floats, refill: Refill, is_fixed: bool) -> Solution:
    """From the components as they are, or sharpened if that is clearly the better start."""
    found = _started_from(model, components, refill, is_fixed)
    if components.size and not refill.is_projection:
        strengths, loadings = model.sharpened(components, refill)
        # Where a factor leaves its variables little noise, a slight error in it is a clique of false edges.
        if are_tight(strengths, loadings).any():
            rival = _started_from(model, loadings, refill, is_fixed)
            return rival if rival.value > found.value + model.least_gain(found.arcs) else found
    return found


def _started_from(model: Model, start: Floats, refill: Refill, is_fixed: bool) -> Solution:
    nothing = start[:, :, :0]
    if refill.is_projection:
        # What the components took is put back generously, and no candidate may take it out again.
        arcs = model.search(nothing, refill, _FIRST_PARENTS, 1)
    else:
        arcs = model.search(start, refill, model.score.max_parents, _dearness(model) if start.size else 1)
    if is_fixed or model.lost.size:
        return model.settle(model.fit(arcs, start, refill, afresh=not is_fixed))
    plain = model.fit(arcs, nothing, refill)
    if (model.net_gains(model.next_factor(plain)[0]) <= 0).all():
        return plain
    return model.fit(arcs, start, refill, afresh=True)


def _without_factors(model: Model, best: Solution) -> Solution:
    return model.settle(model.step(best, best.loadings[:, :, :0]))


def _plain_from_scratch(model: Model, rival: Solution) -> Solution:
    """The whole search without factors, for a close contest: it owes nothing to a DAG found under them."""
    nothing = rival.loadings[:, :, :0]
    arcs = model.search(nothing, rival.refill, model.score.max_parents, 1)
    return _without_factors(model, model.fit(arcs, nothing, rival.refill))


def _dearness(model: Model) -> float:
    return max(model.worth.sum() / _ROWS_FOR_A_GUESS, 1)


def close_rivals(model: Model, best: Solution) -> list[tuple[float, Solution]]:
    """The solutions that fit almost as well as ``best`` with other numbers of factors, and their weights."""
    highest = best.value + DROP_MARGIN * model.prices.mean()
    tried = [
        own for own in model.tried if own.value < highest and _most_telling(model, own)[1] <= _IS_MEASURED
    ]
    by_counts = {tuple(own.counts): own for own in [*sorted(tried, key=_value), best]}
    unit = max(_TEMPERATURE * model.prices.mean(), 1e-9)
    weights = np.exp([(own.value - best.value) / unit for own in by_counts.values()])
    weights *= weights > _LEAST_WEIGHT
    return [pair for pair in zip(weights / weights.sum(), by_counts.values(), strict=True) if pair[0]]


def _is_beyond_doubt(model: Model, solution: Solution) -> bool:
    """Whether each group has factors that no edges could replace: strong, and shown by many variables."""
    is_strong = (solution.strengths > 1) & ~model.is_weak(solution.strengths)
    strong = solution._replace(filters=solution.filters * is_strong[:, None])
    return bool(is_strong.any(axis=1).all() and _most_telling(model, strong)[1] < _MAY_BE_MEASURED)


def _descend(model: Model, best: Solution, most: Indices) -> Solution:
    for _ in range(_MOST_STEPS):
        best = _best_of_fewer(model, best)
        if (better := _better(model, best, most)) is None:
            break
        best = better
    return best


def _best_of_fewer(model: Model, best: Solution) -> Solution:
    """Lower the highest number of factors step by step, past the chance dips of a nearly flat value."""
    start = rung = best
    while (
        _weakest(model, rung)[:, -1:].any() and rung.value > best.value - _DEEPEST_DIP * model.prices.mean()
    ):
        rung = _with_loadings(model, rung, rung.loadings[:, :, : int(_KEPT_A_STEP * rung.counts.max())])
        model.tried.append(rung)
        best = max(best, rung, key=_value)
    return best if best is start else model.settle(best)


def _weakest(model: Model, solution: Solution) -> NDArray[np.bool_]:
    """Each group's last factor (K x q), where edges might take its place."""
    is_last = np.arange(1, solution.strengths.shape[1] + 1) == solution.counts[:, None]
    return is_last & (solution.is_dense | model.is_weak(solution.strengths))


def _better(model: Model, best: Solution, most: Indices) -> Solution | None:
    variable, told = _most_telling(model, best)
    if told > _MAY_BE_MEASURED:
        trial = model.settle(_with_loadings(model, best, _without_factor_of(model, best, variable)))
        # A hub of very many children pays more for its edges than a factor does for its loadings.
        excess = (trial.arcs == variable).sum() * model.score.table.cost[1] - model.prices.sum() / 2
        if told > _IS_MEASURED and _is_counted_hub(model, best)[variable]:
            # A count shows its hub through noise, so that factor would always win its way back.
            model.ceiling = trial.counts
            return trial
        if _wins(model, trial, best) or (told > _IS_MEASURED and trial.value + max(excess, 0) > best.value):
            return trial
    trials = (model.settle(start, to_beat=best.value) for start in _neighbours(model, best, most))
    return next((own for own in trials if _wins(model, own, best) and _is_hidden(model, own, best)), None)


def _wins(model: Model, trial: Solution, best: Solution) -> bool:
    margin = DROP_MARGIN * model.prices.mean() * (trial.counts < best.counts).any()
    is_allowed = bool((trial.counts <= model.ceiling).all())
    return is_allowed and trial.value > best.value + max(margin, model.least_gain(best.arcs))


def _with_loadings(model: Model, best: Solution, loadings: Floats) -> Solution:
    return model.step(
        best, loadings, dearness=_dearness(model) if loadings.any() and not best.is_dense else 1
    )


def _neighbours(model: Model, best: Solution, most: Indices) -> Iterator[Solution]:
    """Starts without each group's weakest factor, and with fewer edges and one factor more."""
    is_weak = _weakest(model, best)
    if is_weak.any():
        yield _with_loadings(model, best, best.loadings * ~is_weak[:, None])
    thin = best
    if is_weak.any() or model.lost.size:
        # A cluster of false edges can hold part of a factor, or all of it, and no single step frees that.
        thin = model.step(best, best.loadings, dearness=_THINNING * _dearness(model))
    strength, loadings = model.next_factor(thin)
    is_wanted = (model.net_gains(strength) > 0) & (thin.counts < most)[:, None]
    if is_wanted.any():
        more = _packed(np.concatenate([thin.loadings, loadings * is_wanted[:, None]], axis=2))
        yield _with_loadings(model, best, more) if thin is best else model.fit(thin.arcs, more, thin.refill)
    elif thin is not best:
        yield thin


def _is_hidden(model: Model, trial: Solution, best: Solution) -> bool:
    """Whether a trial brings back no factor that is a measured variable, be it another one in each group."""
    if trial.counts.sum() < best.counts.sum() or not trial.loadings.size:
        return True
    told = _telling(model, trial).max(axis=1)
    return bool(np.average(told, weights=model.worth * (trial.counts > 0)) <= _IS_MEASURED)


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
    own = 1 - explained.sum(axis=2) - model.noise * _is_counted_hub(model, solution)
    return np.minimum(error / np.maximum(own, 1e-12), _MOST_TOLD)


def _is_counted_hub(model: Model, solution: Solution) -> NDArray[np.bool_]:
    """The genes whose level clearly varies less apart from the factors than those of the genes it moves with.

    A hub's targets have variance of their own, and the hub has none. Where more genes than there are
    factors seem so, they are a programme's steady genes, and cannot each be its factor.
    """
    if not model.noise.any():
        return model.noise[0] > 0
    loadings, variances = solution.loadings, model.scales[:, :, 0] ** 2
    rest = 1 - np.square(loadings).sum(axis=2)
    own, rows = (rest - model.noise) * variances, model.worth * (solution.counts > 0)
    likeness = np.square(outer(loadings, loadings)) * ~np.eye(len(model.ranks), dtype=bool)
    usual = (likeness @ own[:, :, None])[:, :, 0] / np.maximum(likeness.sum(axis=2), 1e-12)
    error = np.sqrt(2 * rows @ np.square(rest * variances))
    is_hub = ((rows @ own).clip(0) + _SURE * error < _HUBS_SHARE * rows @ usual) & model.noise.any(axis=0)
    return is_hub & (is_hub.sum() <= solution.counts.max())


def _without_factor_of(model: Model, solution: Solution, variable: int) -> Floats:
    """The loadings without a hub's own noise: of the factors that move it, the one that moves fewest."""
    loadings, own = solution.loadings, solution.loadings[:, variable, :, None]
    relative = loadings / np.sqrt((1 - np.square(loadings).sum(axis=2, keepdims=True)).clip(1e-12))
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
