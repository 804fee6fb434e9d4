"""The largest inputs that are accepted. Larger ones are refused before anything is allocated."""

import psutil

from pcalg_joint.errors import LimitError

MAX_VARIABLES = 50_000
MAX_ROWS = 20_000_000
MAX_GROUPS = 20_000
MIN_GROUP_ROWS = 3
# The user's table, its standardised copy, and the copy that a score or a subsample may take.
_COPIES_OF_THE_DATA = 3


def memory_limit() -> int:
    """The bytes that this process may use: the machine's memory, or less under ``ulimit -v``."""
    limit = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):
        allowed, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if allowed != psutil.RLIM_INFINITY:
            limit = min(limit, allowed)
    return int(limit)


def check_memory(n_bytes: float, job: str, remedy: str = "Choose fewer variables or rows.") -> None:
    """Refuse a job that cannot fit in memory."""
    # Asking the system costs more than a small fit does.
    if n_bytes > 1e8 and n_bytes > (limit := memory_limit()):
        raise LimitError(
            f"{job} needs about {n_bytes / 1e9:.1f} GB of memory, past the limit of {limit / 1e9:.1f} GB "
            f"that this process has. {remedy}"
        )


def check_shape(n_rows: int, n_variables: int) -> None:
    """Refuse a table with too many variables or rows, or too large for memory."""
    if n_variables > MAX_VARIABLES:
        raise LimitError(
            f"The table has {n_variables:,} variables and {n_rows:,} rows; the limit is {MAX_VARIABLES:,} "
            "variables. Samples belong in rows: transpose the table, or choose fewer variables."
        )
    if n_rows > MAX_ROWS:
        raise LimitError(f"The table has {n_rows:,} rows; the limit is {MAX_ROWS:,}.")
    check_memory(
        8.0 * _COPIES_OF_THE_DATA * n_rows * n_variables,
        f"A table of {n_rows:,} rows and {n_variables:,} variables",
    )


def check_group_count(n_groups: int) -> None:
    """Refuse too many groups."""
    if n_groups > MAX_GROUPS:
        raise LimitError(
            f"There are {n_groups:,} groups; the limit is {MAX_GROUPS:,}. Are the labels sample IDs?"
        )
