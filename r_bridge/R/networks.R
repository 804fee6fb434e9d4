# Networks side by side, on one layout.

draw_networks <- function(panels, nodes, scales, around, max_nodes, omitted) {
  panels <- lapply(panels, styled, scales)
  edges <- do.call(rbind, unname(panels))
  places <- node_places(edges, nodes, around, max_nodes)
  if (nrow(places) < length(nodes)) {
    shown <- sprintf("%d of %d variables are shown.", nrow(places), length(nodes))
    omitted <- c(omitted, shown, if (any(places$has_more)) "Grey ones have neighbours that are not.")
  }
  old <- graphics::par(
    mfrow = rev(grDevices::n2mfrow(length(panels))), mar = c(0.5, 0.5, 2, 0.5), omi = c(0.65, 0, 0, 0)
  )
  on.exit(graphics::par(old))
  for (i in seq_along(panels)) {
    own <- panels[[i]]
    draw_network(own[own$source %in% places$node & own$target %in% places$node, ], places, names(panels)[i])
  }
  size <- 0.8 / graphics::par("cex")
  key <- function(inches, labels, ...) {
    graphics::legend(
      graphics::grconvertX(0.5, "ndc"), graphics::grconvertY(inches, "inches"), labels, ...,
      horiz = TRUE, bty = "n", xjust = 0.5, yjust = 0.5, xpd = NA, cex = size, text.width = NA
    )
  }
  if (!is.null(edges$weight)) key(0.52, paste(names(sign_colours)[1:2], "  "), col = sign_colours, lwd = 2)
  if (!is.null(edges$probability)) {
    key(0.33, sprintf(c("probability from %g  ", "from %g  ", "below %g"), confidence_levels[c(2, 1, 1)]), lty = 1:3)
  }
  if (length(omitted)) key(0.13, paste(omitted, collapse = " "))
}

styled <- function(edges, scales) {
  n <- nrow(edges)
  weight <- edges[["weight"]]
  edges$colour <- unname(sign_colours[if (is.null(weight)) rep(3, n) else 1 + (weight < 0)])
  # Without the variables' scales, weights cannot be compared.
  edges$strength <- if (is.null(scales)) rep(0.3, n) else abs(weight * scales[edges$source] / scales[edges$target])
  edges$width <- 0.7 + 2.5 * pmin(edges$strength, 1)
  edges$sureness <- if (is.null(edges[["probability"]])) rep(1, n) else edges$probability
  edges$dashes <- 3 - findInterval(edges$sureness, confidence_levels)
  edges
}

# The nodes to draw and their coordinates. They stand on a circle, where no edge can pass through a third node, in
# the order of a depth-first walk, which keeps neighbours close.
node_places <- function(edges, nodes, around, max_nodes) {
  unknown <- setdiff(around, nodes)
  if (length(unknown)) fail("Unknown variable: ", toString(unknown), ".")
  ranked <- edges[order(-round(edges$sureness, 1), -edges$strength), ]
  if (!is.null(around)) ranked <- ranked[ranked$source %in% around | ranked$target %in% around, ]
  # Variables without edges are drawn only where all fit.
  lone <- if (is.null(around) && (length(nodes) <= max_nodes || !nrow(edges))) nodes
  shown <- utils::head(unique(c(around, rbind(ranked$source, ranked$target), lone)), max_nodes)
  ends <- rbind(match(edges$source, shown), match(edges$target, shown))
  is_inside <- !is.na(colSums(ends))
  network <- igraph::make_graph(c(ends[, is_inside]), n = length(shown))
  walk <- as.integer(igraph::dfs(network, 1, "all")$order)
  angle <- 2 * pi * seq_along(shown) / length(shown)
  data.frame(node = shown[walk], x = sin(angle), y = cos(angle), has_more = walk %in% ends[, !is_inside])
}

draw_network <- function(edges, places, title) {
  size <- if (nrow(places) > 20) 0.7 else 0.9
  graphics::plot.new()
  panel <- min(graphics::par("pin"))
  reach <- 1 / max(0.4, 1 - 2.2 * max(graphics::strwidth(places$node, "inches", cex = size)) / panel)
  graphics::plot.window(c(-reach, reach), c(-reach, reach), asp = 1)
  graphics::title(title)
  ends <- complex(real = places$x, imaginary = places$y)
  for (i in seq_len(nrow(edges))) {
    draw_edge(edges[i, ], ends[places$node == edges$source[i]], ends[places$node == edges$target[i]])
  }
  graphics::points(places$x, places$y, pch = 21, bg = ifelse(places$has_more, "grey45", "white"))
  for (i in seq_len(nrow(places))) {
    graphics::text(
      1.07 * places$x[i], 1.07 * places$y[i], places$node[i],
      srt = atan(places$y[i] / places$x[i]) * 180 / pi, adj = c(places$x[i] < 0, 0.5), cex = size, xpd = NA
    )
  }
}

# A curve that bows inwards, or else edges between near neighbours would lie on each other along the rim.
draw_edge <- function(edge, from, to) {
  bend <- (from + to) / 2 * 0.7
  along <- seq(0, 1, length.out = 60)
  path <- (1 - along)^2 * from + 2 * along * (1 - along) * bend + along^2 * to
  path <- path[Mod(path - to) > 0.04]
  graphics::lines(Re(path), Im(path), col = edge$colour, lwd = edge$width, lty = edge$dashes)
  if (edge$directed && length(path) > 4) {
    # The head is drawn apart, so that it is solid on a dashed edge.
    tip <- path[length(path) - c(4, 0)]
    graphics::arrows(Re(tip[1]), Im(tip[1]), Re(tip[2]), Im(tip[2]), 0.09, 22, col = edge$colour, lwd = 1.5)
  }
}
