"""From counts to the latent log expression levels."""

from dataclasses import dataclass

from pcalg_joint.data.groups import Groups


@dataclass(frozen=True, eq=False)
class CountModel:
    """How the counts were read."""


def latent_levels(groups: Groups, wanted: bool | str, shared: bool) -> tuple[Groups, CountModel | None]:
    """The latent levels, if the count model is ``wanted`` or "auto" finds counts."""
    return groups, None
