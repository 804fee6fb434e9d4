"""One edge's evidence, summed over every way for some groups to hold it, in compiled code.

The innermost loops run over the kinds of edge, in arrays of fixed shape, so that they become vector code.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from pcalg_joint.compiled import inner
from pcalg_joint.data.groups import Floats
from pcalg_joint.records import Records, records
from pcalg_joint.selection.sharing.prior import AGREEING, MOST_KINDS, N_FORMS, EdgeCounts, Prior

_TINY, _HUGE = 1e-100, 1e100
_SUMS = np.dtype(
    [("some", "f8", (N_FORMS, MOST_KINDS))]
    + [(name, "f8", (MOST_KINDS,)) for name in ("none", "exponent", "scratch")]
)


class Sharing(NamedTuple):
    """What each group says of the edge being weighed, and the sums over the groups.

    Attributes
    ----------
    groups : records
        The likelihoods that the edge is ``present`` and ``absent``, and the ``knot`` nearest to its z.
    leanings : ndarray of shape (K, N_FORMS)
        What each form multiplies ``present`` by.
    sums : one record
        The likelihood that ``some`` groups hold the edge, and that ``none`` does, over 1e100 ** ``exponent``.
    """

    groups: Records
    leanings: Floats
    sums: Records

    @classmethod
    def for_groups(cls, n_groups: int) -> Self:
        groups = records(n_groups, "knot", "present absent")
        return cls(groups, np.empty((n_groups, N_FORMS)), np.zeros(1, _SUMS))


@inner
def sum_over_patterns(prior: Prior, sharing: Sharing) -> float:
    """The log of prior times likelihood, over all kinds, forms and patterns of one or more groups.

    ``some`` is left with the share of each form and kind in that sum, and ``none`` on the same scale.
    """
    sums, n_kinds = sharing.sums[0], len(prior.kinds)
    some, none, exponent = sums.some, sums.none, sums.exponent
    for kind in range(n_kinds):
        none[kind], exponent[kind] = prior.kinds[kind], 0.0
        for form in range(N_FORMS):
            some[form, kind] = 0.0
    for group in range(len(sharing.groups)):
        present, absent = sharing.groups[group].present, sharing.groups[group].absent
        leanings, chances = sharing.leanings[group], prior.chances[group]
        for kind in range(n_kinds):
            before = total = none[kind]
            for form in range(N_FORMS):
                total += some[form, kind]
            scale = _HUGE if total < _TINY else _TINY if total > _HUGE else 1.0
            exponent[kind] += (total > _HUGE) - (total < _TINY)
            held, lacked = scale * chances[kind] * present, scale * (1 - chances[kind]) * absent
            none[kind] = before * lacked
            for form in range(N_FORMS):
                earlier = some[form, kind]
                some[form, kind] = earlier * lacked + (earlier + before) * held * leanings[form]

    highest, total, scales = -math.inf, 0.0, sums.scratch
    for kind in range(n_kinds):
        highest = max(highest, exponent[kind])
    for kind in range(n_kinds):
        gap = highest - exponent[kind]
        scales[kind] = 1.0 if gap == 0 else _TINY if gap == 1 else _TINY * _TINY if gap == 2 else 0.0
        for form in range(N_FORMS):
            total += some[form, kind] * scales[kind] * prior.forms[form]
    for kind in range(n_kinds):
        share = scales[kind] / total
        none[kind] *= share
        for form in range(N_FORMS):
            some[form, kind] *= share * prior.forms[form]
    return math.log(total) + highest * math.log(_HUGE)


@inner
def add_chances(
    prior: Prior, sharing: Sharing, is_apart: float, chances: Floats, counted: EdgeCounts
) -> None:
    """After `sum_over_patterns`, add each group's chance of holding the edge as one of the kinds.

    ``is_apart`` is the chance that it is an edge of any kind. Unless ``counted`` is empty, counts go to it.
    """
    sums, n_kinds, is_counted = sharing.sums[0], len(prior.kinds), len(counted.kinds) > 0
    # A group that holds the edge leaves the others free, so the pattern of none counts again.
    every, by_kind = sums.some, sums.scratch
    for kind in range(n_kinds):
        for form in range(N_FORMS):
            if is_counted:
                counted.kinds[kind] += is_apart * every[form, kind]
            every[form, kind] = is_apart * (every[form, kind] + sums.none[kind] * prior.forms[form])
    for group in range(len(sharing.groups)):
        present, absent = sharing.groups[group].present, sharing.groups[group].absent
        leanings, own = sharing.leanings[group], prior.chances[group]
        chance = by_chance = 0.0
        for kind in range(n_kinds):
            held, lacked, total = own[kind] * present, (1 - own[kind]) * absent, 0.0
            for form in range(N_FORMS):
                share = every[form, kind] * held / (held * leanings[form] + lacked)
                total += share * leanings[form]
                by_chance += share
            by_kind[kind] = total
            chance += total
        chances[group] += chance
        if is_counted:
            counted.totals[AGREEING] += chance - (1 - prior.agreement) * by_chance
            for kind in range(n_kinds):
                counted.held[group, kind] += by_kind[kind]
