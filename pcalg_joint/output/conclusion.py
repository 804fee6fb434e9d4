"""A result's conclusion in plain sentences: what was found, in which data, and how sure it is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcalg_joint.errors import counted
from pcalg_joint.output.contents import Contents
from pcalg_joint.output.names import shortened
from pcalg_joint.output.networks import NetworkView
from pcalg_joint.output.style import CONFIDENT
from pcalg_joint.pipeline.support import AGREEMENT_OF_A_SOUND_FIT
from pcalg_joint.support.halves import LEAST_ROWS_TO_SPLIT

_MOST_NAMED = 4
_USUAL_LEVEL = 0.05
# A smaller gain in the error of predictions could be luck, and is of no use in any case.
_CLEARLY_BETTER = 0.95


def conclusion_of(contents: Contents) -> list[str]:
    """Paragraphs, the first of which answers the question that the analysis asked."""
    networks, fit, tests = contents.networks, contents.parts.fit, contents.tables.get("differences.csv")
    if tests is not None:
        findings = {
            "differences.csv": _differences(contents, tests),
            "variable_tests.csv": _pooled_tests(contents),
            "programme_tests.csv": _programmes(contents),
        }
        # On a cohort, a programme is often the only thing that can be shown to differ.
        order = sorted(findings, key=lambda file: not _has_calls(contents.tables.get(file)))
        paragraphs = [*(findings[file] for file in order), _data(networks), _edges(contents)]
    elif fit is not None and fit.screen is not None:
        data = _data(networks).removesuffix(".") + f", under {counted(len(fit.labels), 'condition')}."
        paragraphs = [
            _edges(contents),
            f"{data} {_targets(fit.screen.targets)}".strip(),
            _check(fit.screen.check),
        ]
    else:
        paragraphs = [_edges(contents), _data(networks), _untested(networks)]
    if (
        fit is not None
        and fit.support is not None
        and len(networks.pairs)
        and fit.sizes.max() >= LEAST_ROWS_TO_SPLIT
    ):
        paragraphs.append(_agreement(fit.support.agreement))
    if (factors := contents.tables.get("hidden_factors.csv")) is not None:
        paragraphs.append(_factors(factors))
    elif fit is not None and not contents.notes:
        paragraphs.append("This fit left nothing out, and adjusted for no covariate or hidden factor.")
    return [paragraph for paragraph in paragraphs if paragraph]


def in_words(names: Sequence[str]) -> str:
    """``a, b and c``, with a count in the place of a long list's end."""
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _has_calls(tests: pd.DataFrame | None) -> bool:
    return tests is not None and bool((tests["verdict"] == "differs").any())


def _have(n: int, total: int) -> str:
    return "all have" if n == total > 1 else f"{n:,} have" if n > 1 else "one has" if n else "none has"


def _were(n: int) -> str:
    return "was" if n == 1 else "were"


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
    directed = _have(n_edges - networks.n_pairs(~networks.directed), n_edges)
    if "probability" in networks.numbers:
        confident = _have(networks.n_pairs(networks.numbers["probability"] >= CONFIDENT), n_edges)
        sentences.append(
            f"Of these edges, {confident} a probability of {CONFIDENT} or more, and {directed} a direction "
            f"that {contents.backing_of_arrows}{' in every group' if len(networks.labels) > 1 else ''}."
        )
    else:
        sentences.append(f"Of these edges, {directed} a direction. No edge was given a probability.")
    return " ".join(sentences)


def _agreement(share: float) -> str:
    text = f"Two random halves of the samples, searched apart, agree on about {share:.0%} of the edges."
    if share >= AGREEMENT_OF_A_SOUND_FIT:
        return text
    return f"{text} Expect another study to miss many of them, and rely on those with a high probability."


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
    sentences = [f"{found} {_were(n_called or 1)} shown to differ {between}{rate}."]
    if n_same:
        sentences.append(f"{counted(n_same, 'edge')} {_were(n_same)} shown to be alike.")
    if n_open:
        sentences.append(f"For {counted(n_open, 'edge')} these samples cannot tell.")
    if (n_doubted := len(tests) - len(contents.networks.pairs)) > 0:
        sentences.append(f"The tests include {counted(n_doubted, 'edge')} too doubtful for the network.")
    if (comparison := contents.parts.comparison) is not None and np.isfinite(p := comparison.network_p_value):
        verdict = "differ" if p <= (fdr or _USUAL_LEVEL) else "were not shown to differ"
        sentences.append(f"Taken as a whole, the networks {verdict} ({_p_value(p)}).")
    return " ".join(sentences)


def _p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _pooled_tests(contents: Contents) -> str:
    if (tests := contents.tables.get("variable_tests.csv")) is None:
        return ""
    names = [shortened(str(name)) for name in tests.loc[tests["verdict"] == "differs", "node"]]
    if not names:
        return "No single variable was shown to be regulated differently."
    found = f"{counted(len(names), 'variable')} {_were(len(names))}"
    return f"{found} shown to be regulated differently: {in_words(names)}."


def _programmes(contents: Contents) -> str:
    if (tests := contents.tables.get("programme_tests.csv")) is None:
        return ""
    called, kind = tests[tests["verdict"] == "differs"], "of variables that move together"
    if not len(called):
        return f"No programme {kind} was shown to vary more in one group."
    first = called.iloc[0]
    return (
        f"{len(called):,} of {counted(len(tests), 'programme')} {kind} {_were(len(called))} shown to vary "
        f"more in one group. The clearest is led by {first['leading']}. Its standard deviation in "
        f"{shortened(str(first['group']))} is {first['ratio']:.1f} times that in "
        f"{shortened(str(first['versus']))}."
    )


def _targets(targets: pd.DataFrame) -> str:
    kinds, n_found = targets.loc[targets["named"], "kind"], int((~targets["named"]).sum())
    # The published method takes every named target to be cut, and so gives it no probability.
    is_seen = kinds.isin(["shift", "noise", "cut"]) & targets.loc[kinds.index, "probability"].notna()
    outcomes = {
        "clearly affected": is_seen,
        "not affected": kinds == "failed",
        "unclear": kinds == "unclear",
        "assumed to be affected": kinds.isin(["assumed", "cut"]) & ~is_seen,
        "not measured": kinds == "not measured",
    }
    each = [f"{n:,} {_were(n)} {words}" for words, own in outcomes.items() if (n := int(own.sum()))]
    sentences = [f"Of the {counted(len(kinds), 'named target')}, {in_words(each)}."] if each else []
    if n_found or not each:
        sentences.append(
            f"{counted(n_found, 'target')} that nobody named {_were(n_found)} found in the data."
        )
    return " ".join(sentences)


def _check(check: pd.DataFrame | None) -> str:
    if check is None:
        return "How well the network predicts other conditions was not checked."
    network, unchanged, typical = check.set_index("prediction")["error"][
        ["network", "no change", "mean response"]
    ]
    verdict = (
        "better than" if network < _CLEARLY_BETTER * min(unchanged, typical) else "not clearly better than"
    )
    return (
        f"On conditions that were left out of the fit, the network's predictions were {verdict} simple "
        f"guesses. Its error was {network:#.2g} standard deviations, against {unchanged:#.2g} for no change "
        f"and {typical:#.2g} for the mean response."
    )
