"""The files that a results folder may hold."""

# Whatever any kind of result writes, so that the files of two runs never stand side by side.
RESULT_FILES = (
    "edges.csv",
    "union.csv",
    "report.html",
    "networks.graphml",
    "run.json",
    "result.pcalgjoint",
    "networks.svg",
    "weights.svg",
    "stability.svg",
    "probabilities.csv",
    "diagnostics.csv",
    "differences.csv",
    "intervals.csv",
    "contrasts.csv",
    "frequencies.csv",
    "group_frequencies.csv",
    "hubs.csv",
    "methods.csv",
    "factors.csv",
    "factor_associations.csv",
    "factor_loadings.csv",
    "factor_scores.csv",
    "counts.csv",
)
