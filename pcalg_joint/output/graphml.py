"""GraphML for Cytoscape and igraph."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx

from pcalg_joint.output.networks import SHARING, NetworkView, as_networks
from pcalg_joint.storage.staging import staged_file

# What XML cannot hold, and the carriage return, which a parser turns into a line feed.
_NOT_XML = "\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff"
_ONE_WAY = ("coefficient", "direction_probability")


def write_graphml(result: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write the networks as one GraphML file, with an edge for each group that has it.

    An edge whose direction is not identified goes both ways, and has ``directed`` false. The weight is called
    ``coefficient``, because igraph takes ``weight`` for a length and fails on negative ones.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    path : path
    overwrite : bool
        Whether a file that is already there may be replaced.
    """
    with staged_file(path, overwrite) as scratch:
        save_graphml(as_networks(result), scratch)


def save_graphml(networks: NetworkView, path: Path) -> None:
    """Write the file in place."""
    nodes, labels = _legal(networks.nodes), _legal(networks.labels)
    columns = {
        "group": [labels[group] for group in networks.group],
        "directed": networks.directed.tolist(),
        "sharing": [SHARING[sharing] for sharing in networks.sharing],
        **{"coefficient" if key == "weight" else key: own.tolist() for key, own in networks.numbers.items()},
        **({"differs": networks.differs.tolist()} if networks.differing else {}),
    }
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((name, {"name": name}) for name in nodes)
    for row, ((source, target), *values) in enumerate(zip(networks.ends, *columns.values(), strict=True)):
        data = dict(zip(columns, values, strict=True))
        graph.add_edge(nodes[source], nodes[target], f"e{row}", **data)
        if not data["directed"]:
            back = {key: value for key, value in data.items() if key not in _ONE_WAY}
            graph.add_edge(nodes[target], nodes[source], f"e{row}r", **back)
    nx.write_graphml(graph, path, prettyprint=False, named_key_ids=True)


def _legal(names: list[str]) -> list[str]:
    """Control characters as Python writes them, and then backslashes too, so that no two names merge."""
    if not re.search(f"[{_NOT_XML}]", "".join(names)):
        return names
    escaped = re.compile(rf"[{_NOT_XML}\\]")
    return [escaped.sub(lambda match: match[0].encode("unicode_escape").decode(), name) for name in names]
