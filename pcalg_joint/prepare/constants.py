"""Variables that do not vary."""

import numpy as np
from numpy.typing import NDArray

from pcalg_joint.data.checks import in_group
from pcalg_joint.data.dependence import EXACT_FIT, SPARE_FREEDOM
from pcalg_joint.data.groups import Groups
from pcalg_joint.errors import InputError, listed

_MOST_GROUPS_NAMED = 5


def without_constants(groups: Groups, shared: bool) -> Groups:
    """Leave out what is constant in every group, and say what is constant in some, and has no edges there.

    Conditions that share a network are pooled, so a variable may be constant in any of them but all.
    """
    # A subsample keeps the variables of the whole.
    if not groups.strict:
        return groups
    # The count model makes a constant of a gene that has a count in only a few rows.
    fault = "constant" if groups.noise is None else "too rarely detected"
    if not shared and (is_lone := _vary_in_one_sample(groups)).any():
        groups = groups.with_columns(groups.columns * ~is_lone.T[:, groups.group_of_rows])
        fault += " (or varying in one sample only)"
    is_constant = groups.scales == 0
    if (everywhere := is_constant.all(axis=0)).all():
        raise InputError(f"Every column is {fault} within each group, so there is nothing to fit.")
    if everywhere.any():
        names = listed(groups.names[variable] for variable in np.flatnonzero(everywhere))
        within = " within every group" if len(groups.labels) > 1 else ""
        groups = groups.take_variables(np.flatnonzero(~everywhere))
        groups = groups.noted(f"Left out, as {fault}{within}: {names}.", warn=True)
    affected = np.flatnonzero((groups.scales == 0).any(axis=1))
    if shared or not len(affected):
        return groups
    places = [
        listed(groups.names[j] for j in np.flatnonzero(groups.scales[k] == 0)) + in_group(groups.labels[k])
        for k in affected[:_MOST_GROUPS_NAMED]
    ]
    more = f"; and some in {len(affected) - len(places)} more groups" if len(affected) > len(places) else ""
    return groups.noted(
        f"{fault.capitalize()}, and so without edges there: {'; '.join(places)}{more}.", warn=True
    )


def _vary_in_one_sample(groups: Groups) -> NDArray[np.bool_]:
    """Groups by variables, such as a gene at the floor of all arrays but one.

    Its edges would rest on that sample, and two such variables are often exact copies by chance.
    """
    highest, lowest = (
        end.reduceat(groups.columns, groups.offsets[:-1], axis=1).T for end in (np.fmax, np.fmin)
    )
    # No other standardised values reach so far.
    freedom = groups.sizes[:, None] - 1
    return (np.fmax(highest, -lowest) ** 2 > freedom * (1 - EXACT_FIT)) & (freedom > SPARE_FREEDOM)
