# Okabe and Ito's palette, which colour-blind readers can tell apart.
sharing_colours <- c(`in all groups` = "#555555", `in some` = "#0072B2", `in this group only` = "#D55E00")

#' Plot a result
#'
#' A fit is drawn as its groups side by side on one layout, with shared and private edges told apart; a line without
#' an arrow is an edge whose direction the data leave open. A stability selection is drawn as each edge's frequency
#' along the penalties, and differential edges as each group's weight with its interval.
#'
#' @param x A result of this package.
#' @param groups The groups to draw. The default is the first nine.
#' @param around Names of variables: draw only them and their neighbours.
#' @param max_nodes,max_edges The most to draw. The best connected variables, or the smallest p-values, come first.
#' @param ... Not used.
#' @return `x`, invisibly.
#' @examplesIf has_python()
#' plot(joint_ges(iris, "Species"))
#' @export
plot.pcalgjoint_fit <- function(x, groups = utils::head(x$groups, 9), around = NULL, max_nodes = 40, ...) {
  groups <- x$groups[vapply(groups, known_group, 0L, x$groups)]
  places <- node_places(x$graph, around, max_nodes)
  sharing <- groups_sharing(x)
  kinds <- ifelse(sharing == length(x$groups), 1, ifelse(sharing == 1, 3, 2))
  old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(groups))), mar = c(1, 1, 2, 1), oma = c(2, 0, 0, 0))
  on.exit(graphics::par(old))
  for (group in groups) {
    own <- x$edges$group == group
    draw_network(x$edges[own, ], places, sharing_colours[kinds[own]], group)
  }
  graphics::legend(
    graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(0, "ndc"), names(sharing_colours),
    col = sharing_colours, lwd = 2, horiz = TRUE, bty = "n", xjust = 0.5, yjust = 0, xpd = NA
  )
  invisible(x)
}

#' @rdname plot.pcalgjoint_fit
#' @export
plot.pcalgjoint_graph <- function(x, around = NULL, max_nodes = 40, ...) {
  old <- graphics::par(mar = c(1, 1, 1, 1))
  on.exit(graphics::par(old))
  draw_network(x$edges, node_places(x, around, max_nodes), rep(sharing_colours[1], nrow(x$edges)), NULL)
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
  groups <- sub("^weight_", "", grep("^weight_", names(x), value = TRUE))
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
    pch = 15 + (col(weights) - 1) %% 4, yaxt = "n", xlab = "weight", ylab = ""
  )
  graphics::segments(columns("low"), heights, columns("high"), col = colours[col(weights)])
  graphics::abline(v = 0, lty = 2)
  graphics::axis(2, rev(seq_along(labels)), labels, las = 1, tick = FALSE)
  legend_above(groups, col = colours, pch = 15 + (seq_along(groups) - 1) %% 4)
  invisible(x)
}

legend_above <- function(labels, ...) {
  graphics::legend("bottom", labels, inset = c(0, 1), horiz = TRUE, bty = "n", xpd = NA, ...)
}

# The nodes to draw and their coordinates. They stand on a circle, where no edge can pass through a third node, in
# the order of a depth-first walk, which keeps neighbours close.
node_places <- function(graph, around, max_nodes) {
  network <- as_igraph(graph)
  if (!is.null(around)) {
    unknown <- setdiff(around, graph$nodes)
    if (length(unknown)) fail("Unknown variable: ", toString(unknown), ".")
    network <- igraph::induced_subgraph(network, unique(unlist(igraph::ego(network, 1, around))))
  }
  names <- igraph::vertex_attr(network, "name")
  ranked <- order(!names %in% around, -igraph::degree(network))
  network <- igraph::induced_subgraph(network, utils::head(ranked, max_nodes))
  shown <- names(igraph::dfs(network, 1, "all")$order)
  angle <- 2 * pi * seq_along(shown) / length(shown)
  data.frame(node = shown, x = sin(angle), y = cos(angle))
}

draw_network <- function(edges, places, colours, title) {
  size <- if (nrow(places) > 20) 0.7 else 0.9
  graphics::plot.new()
  panel <- min(graphics::par("pin"))
  reach <- 1 / max(0.4, 1 - 2.2 * max(graphics::strwidth(places$node, "inches", cex = size)) / panel)
  graphics::plot.window(c(-reach, reach), c(-reach, reach), asp = 1)
  graphics::title(title)
  from <- places[match(edges$source, places$node), c("x", "y")]
  to <- places[match(edges$target, places$node), c("x", "y")]
  gap <- 0.05 * (to - from) / sqrt(rowSums((to - from)^2))
  from <- from + gap
  to <- to - gap
  graphics::segments(from$x, from$y, to$x, to$y, col = colours, lwd = 1.5)
  tip <- edges$directed
  graphics::arrows(from$x[tip], from$y[tip], to$x[tip], to$y[tip], 0.08, 20, col = colours[tip], lwd = 1.5)
  graphics::points(places$x, places$y, pch = 21, bg = "white")
  for (i in seq_len(nrow(places))) {
    graphics::text(
      1.07 * places$x[i], 1.07 * places$y[i], places$node[i],
      srt = atan(places$y[i] / places$x[i]) * 180 / pi, adj = c(places$x[i] < 0, 0.5), cex = size, xpd = NA
    )
  }
}
