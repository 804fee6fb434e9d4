"""A result in a screenful of plain text."""

from typing import Any

import pandas as pd

from pcalg_joint.output.contents import Contents, contents_of
from pcalg_joint.output.networks import NetworkView, degrees, shortened

_MOST_EDGES, _MOST_GROUPS, _MOST_WEIGHT_COLUMNS, _MOST_HUBS = 30, 20, 6, 8


def summarise(result: Any) -> str:
    """Describe the networks in plain text: counts by group, the leading edges and the hubs.

    Parameters
    ----------
    result : fitted estimator, result of `stability_selection` or `compare_groups`, Graph, or dict of Graph
    """
    contents = contents_of(result)
    networks = contents.networks
    facts = [f"{name}: {value}" for name, value in facts_of(contents).items()]
    blocks = ["\n".join([contents.title, *facts]), _aligned(networks.counts(), _MOST_GROUPS)]
    if len(networks.edges):
        legend = "A -> B: the direction is identified wherever the edge occurs. A -- B: it is not."
        blocks.append(f"{_aligned(_edge_rows(networks), _MOST_EDGES, len(networks.pairs))}\n{legend}")
    if networks.differing:
        table = contents.tables["differences.csv"].query("verdict == 'differs'")
        called = table[["p_value", "q_value"]].map("{:.2g}".format)
        called.insert(0, "edge that differs", _edge_names(table))
        blocks.append(_aligned(called, _MOST_EDGES))
    if "methods.csv" in contents.tables:
        blocks.append(_aligned(contents.tables["methods.csv"], _MOST_GROUPS))
    hubs = hubs_of(contents)
    if hubs:
        blocks.append("Hubs (neighbours): " + ", ".join(f"{shortened(name)} ({n})" for name, n in hubs))
    return "\n\n".join(blocks)


def facts_of(contents: Contents) -> dict[str, str]:
    """The result's leading figures."""
    return {"Variables": f"{len(contents.networks.nodes):,}", **contents.facts}


def hubs_of(contents: Contents) -> list[tuple[str, int]]:
    """The variables with most neighbours in the union."""
    if "hubs.csv" in contents.tables:
        hubs = contents.tables["hubs.csv"].set_index("node")["degree"]
    elif "union.csv" in contents.tables:
        hubs = degrees(contents.tables["union.csv"].astype({"source": str, "target": str}))
    else:
        hubs = contents.networks.hubs
    return [(str(name), degree) for name, degree in hubs.head(_MOST_HUBS).items() if degree > 1]


def _edge_names(edges: pd.DataFrame) -> list[str]:
    return [
        f"{shortened(str(source))} {'->' if directed else '--'} {shortened(str(target))}"
        for source, target, directed in zip(edges["source"], edges["target"], edges["directed"], strict=True)
    ]


def _edge_rows(networks: NetworkView) -> pd.DataFrame:
    """The leading edges, with each group's weight if there are few groups."""
    rows = networks.ranked(networks.marked).head(_MOST_EDGES)
    table = pd.DataFrame({"edge": _edge_names(rows)})
    if len(networks.labels) > _MOST_WEIGHT_COLUMNS:
        return table.assign(groups=rows["holders"].to_numpy())
    shown = networks.edges.merge(rows[["source", "target"]].assign(row=table.index))
    shown["cell"] = shown["weight"].map("{:.3g}".format) if "weight" in shown else "yes"
    cells = shown.pivot(index="row", columns="group", values="cell").reindex(columns=networks.labels)
    return pd.concat([table, cells.fillna(".")], axis=1)


def _aligned(table: pd.DataFrame, most: int, total: int | None = None) -> str:
    """The first rows in columns, the first to the left and the others to the right."""
    rows = [list(table.columns), *table.head(most).to_numpy().tolist()]
    cells = [[shortened(str(cell), 64) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells]
    left_out = (total or len(table)) - most
    return "\n".join([*lines, f"... and {left_out:,} more"] if left_out > 0 else lines)
