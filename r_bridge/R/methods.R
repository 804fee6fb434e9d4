#' Look at a result
#'
#' `print()` gives the conclusion and the notes. `summary()` counts a fit's edges by group, or a comparison's by
#' verdict. `as.data.frame()` and `tidy()` give a result's main table; `tidy()` adds a fit's `weight_intervals`.
#' `coef()` gives a group's weights as a matrix in which `[i, j]` is the weight of `i` in the equation of `j`.
#'
#' @param x,object A result of this package.
#' @param group The name of a group. It may be left out where there is one network.
#' @param ... Not used.
#' @return `print()` returns its argument, `coef()` a matrix, and the others a data frame.
#' @examplesIf has_python()
#' fit <- joint_ges(iris, "Species")
#' fit
#' summary(fit)
#' head(tidy(fit))
#' @name results
NULL

#' @importFrom generics tidy
#' @export
generics::tidy

#' @rdname results
#' @export
print.pcalgjoint_fit <- function(x, ...) {
  cat(x$method, "on", length(x$nodes), "variables:", nrow(x$graph$edges), "edges in the union\n")
  print_head(summary(x))
  print_words(x)
  if (isTRUE(x$order_is_estimated) && is.null(x$notes)) {
    cat("The probabilities are conditional on an order taken from the same data.\n")
  }
  invisible(x)
}

#' @rdname results
#' @export
summary.pcalgjoint_fit <- function(object, ...) {
  edges <- object$edges
  is_screen <- !is.null(object[["cut"]])
  groups <- if (is_screen) "all conditions" else object$groups
  count <- function(rows) if (is_screen) sum(rows) else tabulate(match(edges$group[rows], groups), length(groups))
  list2DF(compact(list(
    group = groups, samples = if (is_screen) nobs(object) else unname(object$group_sizes),
    edges = count(rep(TRUE, nrow(edges))), directed = count(edges$directed),
    confident = if (!is.null(edges$probability)) count(edges$probability >= confidence_levels[["confident"]])
  )))
}

#' @rdname results
#' @export
as.data.frame.pcalgjoint_fit <- function(x, ...) x$edges

#' @rdname results
#' @export
tidy.pcalgjoint_fit <- function(x, ...) {
  edges <- x$edges
  intervals <- x[["weight_intervals"]]
  if (!is.null(intervals)) {
    ids <- function(table) pair_ids(table, x$nodes) * length(x$groups) + match(table$group, x$groups)
    edges[c("low", "high")] <- intervals[match(ids(edges), ids(intervals)), c("low", "high")]
  }
  edges
}

#' @rdname results
#' @importFrom stats coef
#' @export
coef.pcalgjoint_fit <- function(object, group = NULL, ...) {
  nodes <- object$nodes
  has_one <- length(object$groups) == 1 || !is.null(object[["cut"]])
  edges <- if (is.null(group) && has_one) object$edges else edges_of(object, group)
  weights <- matrix(0, length(nodes), length(nodes), dimnames = list(nodes, nodes))
  weights[cbind(match(edges$source, nodes), match(edges$target, nodes))] <- edges$weight
  weights
}

#' @rdname results
#' @export
print.pcalgjoint_graph <- function(x, ...) {
  cat("A graph of", length(x$nodes), "variables and", nrow(x$edges), "edges\n")
  print_head(x$edges)
  invisible(x)
}

#' @rdname results
#' @export
as.data.frame.pcalgjoint_graph <- function(x, ...) x$edges

#' @rdname results
#' @export
tidy.pcalgjoint_graph <- function(x, ...) x$edges

#' @rdname results
#' @export
print.pcalgjoint_stability <- function(x, ...) {
  cat(nrow(x$graph$edges), "edges were found in more than", x$threshold, "of", x$n_subsamples, "subsamples\n")
  print_head(summary(x))
  print_words(x["notes"])
  invisible(x)
}

#' @rdname results
#' @export
summary.pcalgjoint_stability <- function(object, ...) object$frequencies[object$frequencies$kept, ]

#' @rdname results
#' @export
as.data.frame.pcalgjoint_stability <- function(x, ...) x$frequencies

#' @rdname results
#' @export
tidy.pcalgjoint_stability <- function(x, ...) x$frequencies

#' @rdname results
#' @export
print.pcalgjoint_comparison <- function(x, ...) {
  print_head(x$edges[c("source", "target", "directed", "p_value", "q_value", "verdict")], 6)
  print_words(x)
  invisible(x)
}

#' @rdname results
#' @export
summary.pcalgjoint_comparison <- function(object, ...) summary(object$edges)

#' @rdname results
#' @export
as.data.frame.pcalgjoint_comparison <- function(x, ...) as.data.frame(x$edges)

#' @rdname results
#' @export
tidy.pcalgjoint_comparison <- function(x, ...) tidy(x$edges)

#' @rdname results
#' @export
summary.pcalgjoint_differences <- function(object, ...) {
  if (!"verdict" %in% names(object)) {
    return(NextMethod())
  }
  verdicts <- factor(object$verdict, c("differs", "same", "undetermined"))
  as.data.frame(table(verdict = verdicts), responseName = "edges", stringsAsFactors = FALSE)
}

#' @rdname results
#' @export
tidy.pcalgjoint_differences <- function(x, ...) list2DF(unclass(x)[names(x)])

#' @rdname results
#' @export
print.pcalgjoint_data <- function(x, ...) {
  data <- gathered(x, list())
  shape <- if (inherits(data$x, "pcalgjoint_experiment")) rev(dim(data$x$values)) else dim(data$x)
  if (length(shape)) cat("Data on", shape[1], "samples and", shape[2], "variables\n")
  if (length(data$group) > 1) print(table(group = data$group, useNA = "ifany"))
  roles <- intersect(row_roles[-1], names(data))
  if (length(roles)) cat("With ", toString(roles), "\n", sep = "")
  print_words(data)
  invisible(x)
}

print_head <- function(table, most = 12) {
  if (nrow(table)) print(utils::head(table, most), row.names = FALSE, digits = 3)
  if (nrow(table) > most) cat("and", nrow(table) - most, "more\n")
}

print_words <- function(x) {
  for (paragraph in x[["conclusion"]]) writeLines(c("", strwrap(paragraph)))
  if (length(x[["notes"]])) writeLines(c("", strwrap(paste("-", x$notes), exdent = 2)))
}
