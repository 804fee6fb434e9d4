"""The largest inputs that are accepted. Larger ones are refused before anything is allocated."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

from pcalg_joint.errors import LimitError

MAX_VARIABLES = 50_000
MAX_ROWS = 20_000_000
MAX_GROUPS = 20_000
MIN_GROUP_ROWS = 3
# The user's table, its standardised copy, and the copy that a score or a subsample may take.
_COPIES_OF_THE_DATA = 3
_FEWER = "Choose fewer variables or rows."


def memory_limit() -> int:
    """The bytes that this process may still take, under the machine's, its job's and ``ulimit``'s limits."""
    process = psutil.Process()
    used = process.memory_info()
    room = [limit - used.rss for limit in (psutil.virtual_memory().total, *_cgroup_limits())]
    if hasattr(psutil, "RLIMIT_AS"):
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            allowed, _ = process.rlimit(resource)
            if allowed != psutil.RLIM_INFINITY:
                room.append(allowed - taken)
    return max(int(min(room)), 0)


@cache
def _cgroup_limits(root: Path = Path("/")) -> list[int]:
    """The limits that Docker, Kubernetes or SLURM set on this process's control group and those above it."""
    memberships, limits = root / "proc/self/cgroup", []
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = PurePosixPath(group.lstrip("/"))
        for level in (own, *own.parents):
            # A container sees only its own levels, and one without a limit holds "max".
            with suppress(OSError, ValueError):
                limits.append(int((root / "sys/fs/cgroup" / controllers / level / name).read_text()))
    return limits


def check_memory(n_bytes: float, job: str, remedy: str = _FEWER) -> None:
    """Refuse a job that cannot fit in memory."""
    # Asking the system costs more than a small fit does.
    if n_bytes > 1e8 and n_bytes > (limit := memory_limit()):
        raise LimitError(
            f"{job} needs about {n_bytes / 1e9:.1f} GB of memory, past the limit of {limit / 1e9:.1f} GB "
            f"that this process has left. {remedy}"
        )


@contextmanager
def within_memory() -> Iterator[None]:
    """Refuse work that runs out of memory after all: no estimate foresees every array. Also a decorator."""
    try:
        yield
    except MemoryError as error:
        raise LimitError(
            f"The work needs more memory than this process may use. {_FEWER} Or allow it more memory."
        ) from error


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
