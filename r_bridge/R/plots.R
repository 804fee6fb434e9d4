# As in the report: Okabe and Ito's colours, which colour-blind readers can tell apart, and the same two levels.
sign_colours <- c(positive = "#D55E00", negative = "#0072B2", unsigned = "#4B5563")
confidence_levels <- c(likely = 0.5, confident = 0.9)

#' Plot a result
#'
#' A fit is drawn as its groups side by side on one layout. An edge's colour is its sign, its width its standardised
#' weight, and its dashes its probability; it has an arrow where the data support one. A line below the picture says
#' what was left out. A stability selection is drawn as each edge's frequency along the penalties, and a comparison as
#' each group's weight with its interval.
#'
#' @param x A result of this package.
#' @param groups The groups to draw. The default is the first nine, or a screen's one network.
#' @param around Names of variables: draw only them and their neighbours.
#' @param max_nodes,max_edges The most to draw. The surest edges, or the smallest p-values, come first.
#' @param ... Not used.
#' @return `x`, invisibly.
#' @examplesIf has_python()
#' plot(joint_ges(iris, "Species"))
#' @export
plot.pcalgjoint_fit <- function(x, groups = NULL, around = NULL, max_nodes = 40, ...) {
  edges <- x$edges
  if (is.null(groups) && !is.null(x[["cut"]])) {
    panels <- list(`all conditions` = edges)
  } else {
    chosen <- if (is.null(groups)) utils::head(x$groups, 9) else as_text(groups)
    panels <- lapply(stats::setNames(nm = chosen), edges_of, fit = x)
  }
  is_cut_short <- is.null(groups) && is.null(x[["cut"]]) && length(panels) < length(x$groups)
  omitted <- if (is_cut_short) sprintf("%d of %d groups are shown.", length(panels), length(x$groups))
  draw_networks(panels, x$nodes, x[["scales"]], around, max_nodes, omitted)
  invisible(x)
}

#' @rdname plot.pcalgjoint_fit
#' @export
plot.pcalgjoint_graph <- function(x, around = NULL, max_nodes = 40, ...) {
  draw_networks(list(x$edges), x$nodes, NULL, around, max_nodes, NULL)
  invisible(x)
}

#' @rdname plot.pcalgjoint_fit
#' @export
plot.pcalgjoint_stability <- function(x, ...) {
  nodes <- x$graph$nodes
  pairs <- pair_ids(x$paths, nodes)
  kept <- pairs %in% pair_ids(x$graph$edges, nodes)
  colours <- c(kept = "#0072B2", `not kept` = "#BBBBBB")
  plot(range(x$multipliers), 0:1, type = "n", xlab = "multiple of the penalty", ylab = "share of subsamples")
  for (rows in c(split(which(!kept), pairs[!kept]), split(which(kept), pairs[kept]))) {
    graphics::lines(x$paths[rows, c("multiplier", "adjacency")], type = "o", pch = 20, col = colours[2 - kept[rows[1]]])
  }
  graphics::abline(h = x$threshold, lty = 2)
  legend_above(names(colours), col = colours, lty = 1)
  invisible(x)
}

#' @rdname plot.pcalgjoint_fit
#' @export
plot.pcalgjoint_differences <- function(x, max_edges = 15, ...) {
  if (!nrow(x)) fail("There are no edges to draw.")
  edges <- utils::head(x, max_edges)
  groups <- unique(weights_by_group(edges)$group)
  columns <- function(kind) as.matrix(edges[paste0(kind, "_", groups)])
  weights <- columns("weight")
  heights <- nrow(edges) + 1 - row(weights) - 0.6 * ((col(weights) - 0.5) / length(groups) - 0.5)
  colours <- rep_len(grDevices::palette.colors(9)[c(6, 7, 4, 8, 2, 3, 1, 9)], length(groups))
  links <- ifelse(edges$directed, "->", "--")
  labels <- sprintf("%s %s %s (q = %.2g)", edges$source, links, edges$target, edges$q_value)
  old <- graphics::par(mai = c(0.9, max(graphics::strwidth(labels, "inches")) + 0.3, 0.5, 0.2))
  on.exit(graphics::par(old))
  plot(
    weights, heights,
    xlim = range(0, columns("low"), columns("high"), finite = TRUE), col = colours[col(weights)],
    pch = 15 + (col(weights) - 1) %% 4, yaxt = "n", ylab = "",
    xlab = if (nrow(x) > max_edges) sprintf("weight (the first %d of %d edges)", max_edges, nrow(x)) else "weight"
  )
  graphics::segments(columns("low"), heights, columns("high"), col = colours[col(weights)])
  graphics::abline(v = 0, lty = 2)
  graphics::axis(2, rev(seq_along(labels)), labels, las = 1, tick = FALSE)
  legend_above(groups, col = colours, pch = 15 + (seq_along(groups) - 1) %% 4)
  invisible(x)
}

#' @rdname plot.pcalgjoint_fit
#' @export
plot.pcalgjoint_comparison <- function(x, ...) {
  plot(x$edges, ...)
  invisible(x)
}

legend_above <- function(labels, ...) {
  graphics::legend("bottom", labels, inset = c(0, 1), horiz = TRUE, bty = "n", xpd = NA, ...)
}
