# Step 1 of jointGES in plain R: the local score is the sum of one pcalg score per group.
suppressMessages(library(pcalg))

summed_score <- setRefClass("SummedScore", contains = "Score", fields = list(parts = "list"), methods = list(
  initialize = function(tables = list(diag(2)), penalty = 0) {
    .self$parts <- lapply(tables, function(x) {
      new("GaussL0penObsScore", data = x, lambda = penalty / length(tables), intercept = FALSE, use.cpp = FALSE)
    })
    .self$.nodes <- .self$parts[[1]]$getNodes()
    .self$decomp <- TRUE
    .self$c.fcn <- "none"
    .self$.pardag.class <- "GaussParDAG"
    .self$pp.dat <- .self$parts[[1]]$pp.dat
    .self$pp.dat$local.score <- function(vertex, parents) .self$local.score(vertex, parents)
  },
  local.score = function(vertex, parents, ...) {
    sum(vapply(.self$parts, function(part) part$local.score(vertex, parents), 0))
  },
  local.fit = function(vertex, parents, ...) .self$parts[[1]]$local.fit(vertex, parents)
))

run <- function(x, group, settings) {
  tables <- lapply(split.data.frame(x, group), scale, scale = FALSE)
  suppressWarnings(ges(summed_score(tables, settings$penalty)))$essgraph$.in.edges
}
