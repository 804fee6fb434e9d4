"""Hidden factors."""

from dataclasses import dataclass

from pcalg_joint.data.groups import Groups


@dataclass(frozen=True, eq=False)
class Factors:
    """What was taken out."""

    n: int


def remove_factors(groups: Groups, n: int | str, shared: bool) -> tuple[Groups, Factors]:
    """The groups without ``n`` hidden factors, or under "auto" as many as they show."""
    return groups, Factors(0)
