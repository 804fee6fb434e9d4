"""Start R inside this process."""

from functools import cache

from pcalg_joint.errors import EngineError


@cache
def start() -> None:
    """Start R and load pcalg, or raise an EngineError."""
    try:
        from rpy2 import rinterface

        rinterface.initr()
        rinterface.evalr("suppressMessages(loadNamespace('pcalg'))")
    except Exception as cause:
        raise EngineError(f"R, pcalg or rpy2 is missing: {cause}") from cause
