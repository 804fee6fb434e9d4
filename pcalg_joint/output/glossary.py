"""What each table and each column means, in the words that the report sets beside it."""

from typing import NamedTuple

import pandas as pd


class Table(NamedTuple):
    heading: str
    about: str
    is_open: bool = False


class Column(NamedTuple):
    """``kind`` says how the page shows, sorts and filters it. A "size" sorts without its sign."""

    kind: str
    meaning: str


# In the order of the page. Values of single samples are not among them, since the page is for passing on.
TABLES = {
    "programme_tests.csv": Table(
        "Tests of each programme",
        "Whether variables that move together vary more in one group. Programmes are the hidden factors of "
        "all groups together. The cause may be biology, or the groups' batches or purity.",
        True,
    ),
    "differences.csv": Table(
        "Tests of each edge",
        "Whether an edge's weight is the same in all groups. The clearest come first.",
        True,
    ),
    "variable_tests.csv": Table(
        "Tests of each variable",
        "Whether a variable is regulated differently between the groups. This pools its edges, so it can "
        "show a difference that no single edge does.",
        True,
    ),
    "target_effects.csv": Table(
        "Conditions and their targets",
        "What each condition did to its target: moved its level (shift), changed its spread (noise), or "
        "freed it from its regulators (cut). A condition that failed, or whose effect is unclear, directs no "
        "edge. Where the data cannot show it, a cut is assumed.",
        True,
    ),
    "held_out_check.csv": Table(
        "Predicting conditions that were left out",
        "The network is of use for new experiments only if its error is below those of both simple guesses.",
        True,
    ),
    "edges.csv": Table(
        "Edges",
        "Two variables that stay related when the others are allowed for, in each group that kept them.",
        True,
    ),
    "hidden_factors.csv": Table(
        "Hidden factors",
        "Patterns that move many variables at once, such as a batch or a cell type's share. They were taken "
        "out, since they would make false edges. One may be your biology: look at its leading variables.",
        True,
    ),
    "factor_associations.csv": Table(
        "Factors and the sample sheet",
        "How far each column of the sheet explains each factor, within groups.",
    ),
    "factor_loadings.csv": Table("Factors and variables", "How closely each variable follows each factor."),
    "programme_loadings.csv": Table(
        "Programmes and variables", "How closely each variable follows each programme."
    ),
    "condition_summary.csv": Table("Conditions", "The samples of each condition."),
    "shared_responses.csv": Table(
        "Shared responses", "Changes that many conditions set off, such as stress. They make no edges."
    ),
    "intervals.csv": Table(
        "Weights with intervals", "Every edge's weight in every group, whether or not the group kept it."
    ),
    "contrasts.csv": Table("Pairs of groups", "Each edge's weight in one group, less that in another."),
    "probabilities.csv": Table("All candidate edges", "The likeliest edges, whether or not they were kept."),
    "frequencies.csv": Table("How often each edge was found", "In any group, over the subsamples."),
    "group_frequencies.csv": Table("How often in each group", "The same, for each group's own network."),
    "hubs.csv": Table("Hubs", "The variables with most stable edges."),
    "counting_noise.csv": Table(
        "Counting noise", "A gene with little signal can show only its strongest edges."
    ),
    "methods.csv": Table("Methods compared", "The stable edges that each method finds in these data."),
    "diagnostics.csv": Table("Convergence", "Whether the sampler ran long enough for each variable."),
}

_COLUMNS = {
    "source": Column("variable", "acts on the target, if directed"),
    "target": Column("variable", "the edge's other end"),
    "node": Column("variable", "a variable"),
    "group": Column("group", "of samples"),
    "versus": Column("group", "the group compared with"),
    "weight": Column("size", "change in the target per unit of the source"),
    "difference": Column("size", "weight in the group, less that in the other"),
    "low": Column("number", "lower end of the interval"),
    "high": Column("number", "upper end of the interval"),
    "status": Column("choice", "shown present, shown near zero (absent), or neither"),
    "directed": Column("flag", "whether the direction is supported, or was given"),
    "probability": Column("share", "confidence that the edge is there"),
    "direction_probability": Column("share", "confidence that it runs from source to target"),
    "p_value": Column("p_value", "chance of such a difference if there is none"),
    "q_value": Column("p_value", "false discovery rate if this row is called"),
    "verdict": Column("choice", "differs, same, or too few samples to tell"),
    "frequency": Column("share", "share of the plausible graphs with the edge"),
    "adjacency": Column("share", "share of subsamples with the edge"),
    "forward": Column("share", "share with it this way, or undirected"),
    "backward": Column("share", "share with it the other way, or undirected"),
    "undirected": Column("share", "share with it undirected"),
    "kept": Column("flag", "whether it is in the network"),
    "degree": Column("number", "its number of neighbours"),
    "converged": Column("flag", "whether the chains agree"),
    "sweeps": Column("number", "how long the chains ran"),
    "r_hat": Column("number", "near 1 if the chains agree"),
    "ess": Column("number", "independent draws that the chains are worth"),
    "method": Column("text", "how the edges were found"),
    "samples_needed": Column("number", "samples, or subjects, in all that would probably settle it"),
    "n_edges": Column("number", "edges that may point into it"),
    "condition": Column("group", "a guide, drug or other treatment"),
    "named": Column("flag", "given in advance, or else found from the data"),
    "kind": Column("choice", "what was done to the target"),
    "effect": Column("size", "direct change in the target, in the data's units"),
    "effect_error": Column("number", "its standard error"),
    "escaped": Column("share", "share of cells that did not respond"),
    "rows": Column("number", "samples used"),
    "control": Column("flag", "whether changes are measured from it"),
    "batch_shift": Column("number", "size of its unexplained shifts, in standard deviations"),
    "prediction": Column("text", "the network, or a simple guess"),
    "error": Column("number", "in standard deviations; lower is better"),
    "correlation": Column("number", "of predicted with observed changes"),
    "conditions": Column("number", "how many were predicted"),
    "factor": Column("choice", "numbered from the strongest"),
    "share": Column("share", "of the variance within groups"),
    "leading": Column("text", "variables that follow it most closely"),
    "programme": Column("text", "numbered apart from the factors"),
    "ratio": Column("number", "of its standard deviations in those two"),
    "goes_with": Column("text", "sheet columns that clearly explain it, and by how much"),
    "column": Column("choice", "of the sample sheet"),
    "explained": Column("share", "share of the factor's variance"),
    "mean_count": Column("number", "per sample"),
    "signal": Column("share", "share of its variance that is not counting noise; blank if too sparse"),
    "samples": Column("number", "rows used"),
    "edges": Column("number", "kept"),
    "shared": Column("number", "edges found in every group"),
    "hubs": Column("text", "variables with most edges"),
}
# Where a name means something else in one table. "groups" is the table at the top of the page.
_OWN_COLUMNS = {
    ("target_effects.csv", "target"): Column("variable", "what it acts on directly"),
    ("target_effects.csv", "probability"): Column("share", "confidence that it acts on the target"),
    ("variable_tests.csv", "verdict"): Column("choice", "differs, or too few samples to tell"),
    ("programme_tests.csv", "group"): Column("group", "where it varies most"),
    ("programme_tests.csv", "versus"): Column("group", "where it varies least"),
    ("programme_tests.csv", "verdict"): Column("choice", "differs, or too few samples to tell"),
    ("hidden_factors.csv", "factor"): Column("text", "numbered from the strongest"),
    ("factor_associations.csv", "p_value"): Column("p_value", "chance of so close a match if there is none"),
    ("groups", "confident"): Column("number", "probability 0.9 or more"),
    ("groups", "directed"): Column("number", "with a known direction"),
}
# Tables with a column for each factor or response.
_OTHER_COLUMNS = {
    "factor_loadings.csv": Column("size", "correlation with the variable"),
    "programme_loadings.csv": Column("size", "correlation with the variable"),
    "shared_responses.csv": Column("size", "change in the variable, at a typical strength"),
}
# The stages of a plan that a reader may wonder about.
STAGES = {
    "missing": "what is done about missing values",
    "outliers": "whether broken samples and stray values are looked for",
    "counts": "whether the values are modelled as counts",
    "replicates": "whether unlabelled replicates are looked for",
    "factors": "hidden factors taken out",
    "rank_screen": "whether edges must also hold on ranks",
    "refine": "whether the search also tries other orders",
    "resamples": "halves of the samples that were searched again",
}
# A comparison has these for each group, as in ``weight_<label>``.
_BY_GROUP = ("weight", "low", "high", "status", "edges")


def column_of(file: str, name: str, cells: pd.Series | None = None) -> Column:
    """A column's kind and meaning. One that the user added is told by its ``cells``."""
    if known := _OWN_COLUMNS.get((file, name)) or _COLUMNS.get(name):
        return known
    if file in _OTHER_COLUMNS:
        return _OTHER_COLUMNS[file]
    stem, _, label = name.partition("_")
    if stem in _BY_GROUP:
        kind, meaning = _COLUMNS[stem]
        return Column("text" if kind == "choice" else kind, f"in {label}: {meaning}")
    kinds = {"b": "flag", "i": "number", "u": "number", "f": "number"}
    return Column("text" if cells is None else kinds.get(cells.dtype.kind, "text"), "")
