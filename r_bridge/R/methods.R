#' Look at a result
#'
#' `summary()` of a fit counts each group's edges, `as.data.frame()` gives a result's main table, and `coef()` gives
#' a group's weights as a matrix in which `[i, j]` is the weight of `i` in the equation of `j`.
#'
#' @param x,object A result of this package.
#' @param group The name of a group. It may be left out where there is only one.
#' @param ... Not used.
#' @return `print()` returns its argument, `coef()` a matrix, and the others a data frame.
#' @examplesIf has_python()
#' fit <- joint_ges(iris, "Species")
#' fit
#' summary(fit)
#' head(as.data.frame(fit))
#' @name results
NULL

#' @rdname results
#' @export
print.pcalgjoint_fit <- function(x, ...) {
  cat(x$method, "on", length(x$nodes), "variables:", nrow(x$graph$edges), "edges in the union\n")
  print_head(summary(x))
  if (isTRUE(x$order_is_estimated) && is.null(x$edges$direction_probability)) {
    cat("The probabilities are conditional on an order taken from the same data.\n")
  }
  invisible(x)
}

#' @rdname results
#' @export
summary.pcalgjoint_fit <- function(object, ...) {
  sharing <- groups_sharing(object)
  count <- function(rows) tabulate(match(object$edges$group[rows], object$groups), length(object$groups))
  data.frame(
    group = object$groups, edges = count(sharing > 0), directed = count(object$edges$directed),
    in_all_groups = count(sharing == length(object$groups)), only_here = count(sharing == 1)
  )
}

#' @rdname results
#' @export
as.data.frame.pcalgjoint_fit <- function(x, ...) x$edges

#' @rdname results
#' @importFrom stats coef
#' @export
coef.pcalgjoint_fit <- function(object, group = object$groups, ...) {
  nodes <- object$nodes
  edges <- object$edges[object$edges$group == object$groups[known_group(group, object$groups)], ]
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
print.pcalgjoint_stability <- function(x, ...) {
  cat(nrow(x$graph$edges), "edges were found in more than", x$threshold, "of", x$n_subsamples, "subsamples\n")
  print_head(summary(x))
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
summary.pcalgjoint_differences <- function(object, ...) {
  verdicts <- factor(object$verdict, c("differs", "same", "undetermined"))
  as.data.frame(table(verdict = verdicts), responseName = "edges", stringsAsFactors = FALSE)
}

print_head <- function(table, most = 12) {
  if (nrow(table)) print(utils::head(table, most), row.names = FALSE, digits = 3)
  if (nrow(table) > most) cat("and", nrow(table) - most, "more\n")
}
