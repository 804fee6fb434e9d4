"""Compiled helpers that become part of their callers."""

from pcalg_joint.compiled import Function, inner


def inlined(function: Function) -> Function:
    """Like `inner`, for a short function whose many arrays would cost more to pass than to use."""
    compiled = inner(function)
    compiled.targetoptions["forceinline"] = True  # type: ignore[attr-defined]
    return compiled
