"""Imports run one way, and only one place imports rpy2."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pcalg_joint

PACKAGE = Path(pcalg_joint.__file__).parent
# Each layer may import from those before it. docs/architecture.md describes them.
LAYERS = [
    "errors",
    "settings",
    "lookup",
    "stored",
    "code_cache",
    "compiled",
    "records",
    "hashing",
    "least_squares",
    "progress",
    "threads",
    "rsession",
    "data",
    "graphs",
    "scores",
    "search",
    "selection",
    "support",
    "prepare",
    "screens",
    "jesc",
    "pipeline",
    "estimators",
    "analysis",
    "storage",
    "output",
    "simulate",
    "metrics",
    "rhost",
    "cli",
    "__main__",
]


def imports():
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((parts, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = [
                    *(parts[: -node.level] if node.level else ()),
                    *filter(None, (node.module or "").split(".")),
                ]
                yield from ((parts, [*base, alias.name]) for alias in node.names)


def layer_of(module):
    """A public name belongs to the layer that defines it."""
    return pcalg_joint._HOMES.get(module[1], module[1]).split(".")[0]


def test_imports_run_one_way():
    ours = [(own, other) for own, other in imports() if other[0] == "pcalg_joint" and len(other) > 1]
    backwards = [
        (".".join(own), ".".join(other))
        for own, other in ours
        if not other[1].startswith("__") and LAYERS.index(layer_of(other)) > LAYERS.index(own[1])
    ]
    assert len(ours) > 100
    assert backwards == []


def test_only_the_r_session_imports_rpy2():
    assert {own[1] for own, other in imports() if other[0] == "rpy2"} == {"rsession"}


def test_no_modules_import_each_other_in_a_circle():
    sorter = TopologicalSorter()
    for own, other in imports():
        sorter.add(own, tuple(other), tuple(other[:-1]))
    assert len(list(sorter.static_order())) > 100
