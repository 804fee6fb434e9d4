"""DAGs drawn from the posterior, by a short chain from each of several starts."""

from collections.abc import Sequence

import numpy as np

from pcalg_joint.data.groups import Indices
from pcalg_joint.scores.table import ScoreTable
from pcalg_joint.selection.sharing.fit import Selection
from pcalg_joint.selection.sharing.model import Setting, freedom_of, new_family_memo, walk

# A start lacks the edges that half of the rows could not show. These sweeps bring them in.
_BURN_IN = np.geomspace(1.5, 1, 10)
_BETWEEN_DRAWS = np.ones(3)
# With this many, a share is known to about a tenth.
_DRAWS = 18
_LEAST_FREEDOM = 5


def draw_dags(
    table: ScoreTable,
    selection: Selection,
    starts: Sequence[Indices],
    trust: float,
    setting: Setting,
    seed: int,
) -> list[Indices]:
    """The draws of all chains. Their likelihood counts each row as ``trust`` of one."""
    terms = table.terms.copy()
    terms["freedom"] = np.maximum(
        np.rint(trust * terms["freedom"]), np.minimum(terms["freedom"], _LEAST_FREEDOM)
    )
    table = table._replace(terms=terms)
    prior = selection.learner.prior_for(freedom_of(table))
    candidates = np.concatenate([selection.candidates, selection.fits.arcs])
    stretches = [_BURN_IN] + [_BETWEEN_DRAWS] * (-(-_DRAWS // len(starts)) - 1)
    memo, dags = new_family_memo(2 * len(candidates)), []
    for chain, arcs in enumerate(starts):
        pairs = setting.sweep_of(candidates, arcs)
        dags += walk(table, prior, setting.sets_of(arcs), pairs, stretches, setting, [seed, chain], memo)
    return dags
