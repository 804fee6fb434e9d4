"""The settings of a search, in the form that both engines take."""

from dataclasses import dataclass

from pcalg_joint.graphs.knowledge import Constraints

PHASES = ("forward", "backward", "turning")


@dataclass(frozen=True)
class SearchOptions:
    """Checked settings. See `pcalg_joint.ges` for their meaning."""

    phases: tuple[str, ...] = PHASES
    iterate: bool = True
    constraints: Constraints | None = None
    adaptive: str = "none"
    time_limit: float | None = None
    progress: bool | None = None
