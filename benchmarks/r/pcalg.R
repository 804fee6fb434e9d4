# pcalg with its own C++ score. With one empty target, gies() is ges().
suppressMessages(library(pcalg))

run <- function(x, group, settings) {
  score <- new(
    "GaussL0penIntScore",
    data = x, targets = lapply(settings$targets, as.integer), target.index = group,
    lambda = settings$penalty, intercept = TRUE
  )
  gies(score)$essgraph$.in.edges
}
