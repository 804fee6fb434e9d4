"""Find out whether the pcalg engine can run here."""

import platform
from importlib.metadata import version
from typing import NamedTuple

from pcalg_joint import __version__
from pcalg_joint.errors import EngineError
from pcalg_joint.rsession.session import inside_r, run

_DESCRIBE_R = """function() c(
  paste(getRversion(), "in", R.home()),
  paste(packageVersion("pcalg"), "in", dirname(find.package("pcalg")))
)"""


class Finding(NamedTuple):
    """One line of the diagnosis. Where it is not ``ok``, the detail has the command that mends it."""

    name: str
    ok: bool
    detail: str


def diagnose() -> list[Finding]:
    """Start R and load pcalg for real, and report what was found."""
    findings = [
        Finding("pcalg-joint", True, f"{__version__} on Python {platform.python_version()}"),
        Finding("built-in engine", True, f"numba {version('numba')}; needs no R"),
    ]
    try:
        r, pcalg = run(_DESCRIBE_R)
    except EngineError as missing:
        return [*findings, Finding("pcalg engine", False, str(missing))]
    bridge = (
        Finding("reticulate", True, "R hosts Python")
        if inside_r()
        else Finding("rpy2", True, version("rpy2"))
    )
    return [*findings, Finding("R", True, r), bridge, Finding("pcalg", True, pcalg)]
