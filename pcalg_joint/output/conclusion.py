"""A result's conclusion in plain sentences: what was found, in which data, and how sure it is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.output.contents import Contents
from pcalg_joint.output.names import shortened
from pcalg_joint.output.networks import NetworkView
from pcalg_joint.output.style import CONFIDENT

_MOST_NAMED = 4


def conclusion_of(contents: Contents) -> list[str]:
    """Paragraphs, the first of which answers the question that the analysis asked."""
    networks, tests = contents.networks, contents.tables.get("differences.csv")
    if tests is not None:
        paragraphs = [_differences(contents, tests), _data(networks), _edges(contents)]
    else:
        paragraphs = [_edges(contents), _data(networks), _untested(networks)]
    if (factors := contents.tables.get("factors.csv")) is not None:
        paragraphs.append(_factors(factors))
    elif contents.parts.fit is not None and not contents.notes:
        paragraphs.append("This fit left nothing out, and adjusted for no covariate or hidden factor.")
    return [paragraph for paragraph in paragraphs if paragraph]


def counted(n: int, noun: str) -> str:
    """``1 edge``, or ``1,200 edges``."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def in_words(names: Sequence[str]) -> str:
    """``a, b and c``, with a count in the place of a long list's end."""
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _have(n: int) -> str:
    return f"{n:,} have" if n > 1 else "one has" if n else "none has"


def _groups(networks: NetworkView) -> str:
    labels = networks.labels
    return (
        in_words([*map(shortened, labels)]) if len(labels) <= _MOST_NAMED else f"the {len(labels):,} groups"
    )


def _data(networks: NetworkView) -> str:
    if not networks.sizes:
        return ""
    text = f"The data are {counted(len(networks.nodes), 'variable')} in {sum(networks.sizes):,} samples"
    if len(networks.labels) == 1:
        return f"{text}."
    if len(networks.labels) > _MOST_NAMED:
        return f"{text}, from {len(networks.labels):,} groups."
    each = [f"{n:,} of {shortened(label)}" for label, n in zip(networks.labels, networks.sizes, strict=True)]
    return f"{text}: {in_words(each)}."


def _edges(contents: Contents) -> str:
    networks, n_edges = contents.networks, len(contents.networks.pairs)
    if not n_edges:
        return f"No edge was found among the {counted(len(networks.nodes), 'variable')}."
    n_joined, n_nodes = np.count_nonzero(networks.degrees), len(networks.nodes)
    joined = f"{'all' if n_joined == n_nodes else f'{n_joined:,} of the'} {n_nodes:,} variables"
    sentences = [f"The network has {counted(n_edges, 'edge')}, joining {joined}."]
    if (selection := contents.parts.selection) is not None:
        sentences.append(
            f"Each was found in more than {selection.threshold:.0%} of {selection.n_subsamples:,} subsamples."
        )
    directed = _have(n_edges - networks.n_pairs(~networks.directed))
    if "probability" in networks.numbers:
        confident = _have(networks.n_pairs(networks.numbers["probability"] >= CONFIDENT))
        sentences.append(
            f"Of these edges, {confident} a probability of {CONFIDENT} or more, and {directed} a direction "
            "that the data support."
        )
    else:
        sentences.append(f"Of these edges, {directed} a direction. No edge was given a probability.")
    return " ".join(sentences)


def _factors(factors: pd.DataFrame) -> str:
    first = factors.iloc[0]
    sentences = [
        "Hidden factors were taken out before edges were sought. They may be technical, or they may be "
        f"biology. Factor 1 holds {first['share']:.0%} of the variance, and is led by {first['leading']}."
    ]
    explained = [row for row in factors.to_dict("records") if row.get("goes_with")]
    sentences += [f"{row['factor'].capitalize()} goes with {row['goes_with']}." for row in explained[:2]]
    return " ".join(sentences)


def _untested(networks: NetworkView) -> str:
    if len(networks.labels) < 2 or not len(networks.pairs):
        return ""
    return (
        "Whether the groups differ was not tested. An edge that one group kept and another did not is no "
        "evidence of a difference: it may only be too weak to detect in the other."
    )


def _differences(contents: Contents, tests: pd.DataFrame) -> str:
    between = f"between {_groups(contents.networks)}"
    n_called, n_same, n_open = (
        int((tests["verdict"] == verdict).sum()) for verdict in ("differs", "same", "undetermined")
    )
    rate = f", at a false discovery rate of {100 * fdr:g}%" if (fdr := contents.settings.get("fdr")) else ""
    found = f"{n_called:,} of {counted(len(tests), 'edge')}" if n_called else "No edge"
    sentences = [f"{found} {'were' if n_called > 1 else 'was'} shown to differ {between}{rate}."]
    if n_same:
        sentences.append(f"{counted(n_same, 'edge')} {'were' if n_same > 1 else 'was'} shown to be alike.")
    if n_open:
        sentences.append(f"For {counted(n_open, 'edge')} these samples cannot tell.")
    return " ".join(sentences)
