# One call of the R package, given as text. The first group is a control, and each other targets one column.
library(pcalgjoint)

run <- function(x, group, settings) {
  labels <- unique(group)
  targets <- stats::setNames(lapply(seq_along(labels) - 1, function(k) if (k > 0) k %% ncol(x) + 1), labels)
  suppressWarnings(eval(str2lang(settings$call), list(x = x, group = group, targets = targets)))
}

warm_up <- function(x, group, settings) run(x[group <= 3, 1:5], group[group <= 3], settings)

in_edges_of <- function(result) list()
