"""Work that needs Arrow, in an R session that cannot load it.

A process holds one libcrypto. Once an R package such as SummarizedExperiment has loaded the system's, conda's
Arrow, which needs its own newer one, fails to import. A fresh process has no such trouble.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from pcalg_joint.errors import EngineError, warn_user


def with_arrow(function: Callable[..., Any], *values: Any) -> Any:
    """Call a module's function, here if possible. What it takes and gives must hold no pandas text."""
    if _arrow_loads():
        return function(*values)
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, values)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        check=False,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EngineError(f"The process for files ended with status {done.returncode}. {cause}")
    outcome, messages = pickle.loads(done.stdout)
    for message in messages:
        warn_user(message)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@cache
def _arrow_loads() -> bool:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        return False
    return True


def _serve() -> None:
    function, values = pickle.load(sys.stdin.buffer)
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = function(*values)
        except Exception as error:
            outcome = error
    pickle.dump((outcome, [str(warning.message) for warning in caught]), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
