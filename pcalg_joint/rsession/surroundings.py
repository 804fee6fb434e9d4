"""Undo what starting R does to the process around it.

R and rpy2 set ``LD_LIBRARY_PATH``, ``EDITOR``, ``MAKE`` and more. A child that inherits them can load another
Python's libraries. R also sets the locale, which changes how Python sorts text and writes dates.
"""

import json
import locale
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_RS_OWN = ("R_", "_R_")


@contextmanager
def surroundings_kept() -> Iterator[None]:
    """Put the locale and the environment back afterwards, apart from the variables that only R reads."""
    before, users_locale = _inherited(), locale.setlocale(locale.LC_ALL)
    try:
        yield
    finally:
        locale.setlocale(locale.LC_ALL, users_locale)
        for name in {name for name, _ in before.items() ^ _inherited().items()}:
            if name.startswith(_RS_OWN):
                continue
            os.environ[name] = before.get(name, "")
            if name not in before:
                del os.environ[name]


def _inherited() -> dict[str, str]:
    """The environment as a child gets it. ``os.environ`` does not see what C code has set."""
    program = "import json, os; print(json.dumps(dict(os.environ)))"
    return json.loads(subprocess.check_output([sys.executable, "-I", "-S", "-c", program]))
