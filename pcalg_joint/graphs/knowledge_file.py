"""Reading Knowledge from a table of rules."""

import re
from collections.abc import Collection

from pcalg_joint.data.files.delimited import read_lines
from pcalg_joint.data.files.formats import FilePath, is_text_file, reading
from pcalg_joint.data.files.lists import content_rows, split_at_header
from pcalg_joint.data.names import folded
from pcalg_joint.errors import InputError, unknown_name
from pcalg_joint.graphs.knowledge import Knowledge
from pcalg_joint.graphs.tetrad_file import is_tetrad, read_tetrad

_EDGE_RULES = ("required", "forbidden", "unlinked")
_RULES = (*_EDGE_RULES, "regulator", "tier 1")


def read_knowledge(path: FilePath, known: Collection[str] = ()) -> Knowledge:
    """Read what is known about the graph, a rule a row.

    Parameters
    ----------
    path : path
        A table with the columns ``rule``, ``source`` and ``target``. The rules ``required`` and
        ``forbidden`` are about the edge from source to target, and ``unlinked`` forbids both directions.
        ``regulator`` says that the source may be a parent, and then no others may. ``tier 1``, ``tier 2``
        and so on put the source in that tier. Tetrad's knowledge file is read too.
    known : collection of str
        The data's variables, for the names with a ``*`` in Tetrad's file.
    """
    with reading(path) as file:
        lines = list(read_lines(file)) if is_text_file(file) else []
    if is_tetrad(next((line for line in lines if line.strip() and not line.startswith(("//", "#"))), "")):
        return read_tetrad(file.name, lines, set(known))
    origin, rows = content_rows(path)
    header, body = split_at_header(origin, rows, re.compile("rule"), "'rule', 'source' and 'target'")
    if "source" not in header:
        raise InputError(f"{origin} needs the columns 'rule', 'source' and 'target'.")
    edges: dict[str, list[tuple[str, str]]] = {rule: [] for rule in _EDGE_RULES}
    regulators: list[str] = []
    tiers: dict[int, list[str]] = {}
    for number, row in body:
        fields = dict(zip(header, row, strict=False))
        rule, source, target = folded(fields.get("rule", "")), fields.get("source"), fields.get("target")
        tier = re.fullmatch(r"tier(\d+)", rule)
        if not tier and rule not in (*edges, "regulator"):
            raise InputError(
                f"{origin}, row {number}: {unknown_name(fields.get('rule', ''), _RULES, 'rule')}"
            )
        if not source or (not target if rule in edges else target not in (None, "", "NA")):
            needs = "a source and a target" if rule in edges else "a source and no target"
            raise InputError(f"{origin}, row {number}: the rule {fields['rule']!r} takes {needs}.")
        if any(row[len(header) :]):
            raise InputError(f"{origin}, row {number}, has more fields than the header.")
        if tier:
            tiers.setdefault(int(tier[1]), []).append(source)
        elif rule in edges:
            edges[rule].append((source, str(target)))
        else:
            regulators.append(source)
    return Knowledge(
        required=edges["required"],
        forbidden=edges["forbidden"],
        forbidden_pairs=edges["unlinked"],
        tiers=[tiers[n] for n in sorted(tiers)],
        regulators=regulators or None,
    )
