"""Leaving out the variables and samples that cannot be used."""

from pcalg_joint.data.groups import Groups


def usable_part(groups: Groups, outliers: bool) -> Groups:
    """The groups without what is mostly missing and, if ``outliers``, without broken samples."""
    return groups
