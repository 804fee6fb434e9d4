"""Refusing a bad setting with a message that names it."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from pcalg_joint.errors import InputError, listed


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {listed(choices)}; got {value!r}.")


def check_switch(name: str, value: Any, or_auto: bool = False) -> None:
    if not (isinstance(value, bool | np.bool_) or (or_auto and isinstance(value, str) and value == "auto")):
        wanted = "True, False or 'auto'" if or_auto else "True or False"
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def check_number(
    name: str, value: Any, wanted: str, is_allowed: Callable[[float], bool], or_auto: bool = False
) -> None:
    """Refuse all but a finite number that ``is_allowed``. ``wanted`` says which, as in "a number above 0"."""
    if or_auto and isinstance(value, str) and value == "auto":
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and is_allowed(value)):
        alternative = ", or 'auto'" if or_auto else ""
        raise InputError(f"{name} must be {wanted}{alternative}; got {value!r}.")


def check_whole(name: str, value: Any, least: int, or_auto: bool = False) -> None:
    """Refuse all but a whole number from ``least`` up. It may be a float, as R's numbers are."""
    wanted = f"a whole number from {least} up"
    check_number(name, value, wanted, lambda number: number >= least and number % 1 == 0, or_auto)


def check_share(name: str, value: Any) -> None:
    check_number(name, value, "a number between 0 and 1, both excluded", lambda share: 0 < share < 1)


def check_probability(name: str, value: Any) -> None:
    check_number(name, value, "a probability", lambda chance: 0 <= chance <= 1)


def check_time_limit(seconds: Any) -> None:
    if seconds is not None:
        check_number("time_limit", seconds, "a positive number of seconds", lambda limit: limit > 0)


def check_jobs(n_jobs: Any) -> None:
    if n_jobs is not None:
        wanted = "a whole number other than 0 (-1 for every core), or None"
        check_number("n_jobs", n_jobs, wanted, lambda count: count != 0 and count % 1 == 0)


def seed_from(random_state: Any) -> int:
    """One seed for a whole fit, from any of scikit-learn's or NumPy's forms."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator | None):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    check_whole("random_state", random_state, 0)
    return int(random_state)
