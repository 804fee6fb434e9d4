"""Rows that are not independent."""

from pcalg_joint.data.groups import Groups


def allow_for_subjects(groups: Groups, learn: bool, shared: bool) -> Groups:
    """What the rows are worth, given their subjects and, if asked to ``learn``, unlabelled replicates."""
    return groups
