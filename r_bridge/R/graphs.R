#' Convert a result to another package's graph
#'
#' In every form an undirected edge appears as an arc each way. `as.matrix()` gives a logical matrix in which `[i, j]`
#' means an arc from `i` to `j`. `as_amat()` gives pcalg's `amat.cpdag` coding, which is the transpose of that.
#'
#' A fit shows an arrow only where the data support it, so its graph need not be an equivalence class, which functions
#' such as [pcalg::ida()] insist on. The three forms for pcalg therefore hold the class of the fitted DAG. It has the
#' same edges, and may direct more of them.
#'
#' igraph takes `weight` for a length, and refuses negative ones. Give its functions `weights = NA` to ignore it.
#'
#' @param x A result, or one of its graphs. Weights and probabilities come only with a result.
#' @param group The group whose graph to take. `NULL` takes the union, with the weight that is largest in size, the
#'   highest probability, and each group's as `weight_<group>` and so on.
#' @param arrows `"supported"` for the fit's own arrows, or `"class"` for those of the fitted DAG's class.
#' @param ... Not used.
#' @return An igraph graph or a `graphNEL`, whose edges have `weight`, `probability`, `direction_probability` and
#'   whether the data support their direction (`directed`); a pcalg `EssGraph`; or a matrix.
#' @examplesIf has_python()
#' fit <- joint_ges(iris, "Species")
#' igraph::as_data_frame(as_igraph(fit, "virginica"))
#' as.matrix(fit$graph)
#' @export
as_igraph <- function(x, group = NULL, arrows = c("supported", "class")) {
  nodes <- graph_of(x, group)$nodes
  arcs <- described_arcs(x, group, match.arg(arrows))
  result <- igraph::make_graph(rbind(arcs$source, arcs$target), n = length(nodes))
  igraph::edge_attr(result) <- as.list(arcs[-(1:2)])
  igraph::set_vertex_attr(result, "name", value = nodes)
}

#' @rdname as_igraph
#' @export
as_graphnel <- function(x, group = NULL, arrows = c("class", "supported")) {
  nodes <- graph_of(x, group)$nodes
  arcs <- described_arcs(x, group, match.arg(arrows))
  targets <- split(arcs$target, factor(arcs$source, seq_along(nodes), nodes))
  result <- graph::graphNEL(nodes, lapply(targets, function(own) list(edges = own)), "directed")
  for (name in names(arcs)[-(1:2)]) {
    graph::edgeDataDefaults(result, name) <- if (name == "weight") 1 else NA
    if (nrow(arcs)) graph::edgeData(result, nodes[arcs$source], nodes[arcs$target], name) <- arcs[[name]]
  }
  result
}

#' @rdname as_igraph
#' @export
as_essgraph <- function(x, group = NULL, arrows = c("class", "supported")) {
  graph <- graph_of(x, group)
  arcs <- arcs_of(graph, match.arg(arrows))
  in_edges <- lapply(split(arcs$source, factor(arcs$target, seq_along(graph$nodes))), sort)
  class <- methods::getClass("EssGraph", where = environment(pcalg::ges)) # pcalg is slow to load, so only now
  methods::new(class, nodes = graph$nodes, in.edges = in_edges)
}

#' @rdname as_igraph
#' @export
as_amat <- function(x, group = NULL, arrows = c("class", "supported")) {
  t(adjacency(graph_of(x, group), match.arg(arrows))) + 0
}

#' @rdname as_igraph
#' @export
as.matrix.pcalgjoint_graph <- function(x, ...) adjacency(x, "supported")

adjacency <- function(graph, arrows) {
  result <- matrix(FALSE, length(graph$nodes), length(graph$nodes), dimnames = list(graph$nodes, graph$nodes))
  result[as.matrix(arcs_of(graph, arrows)[c("source", "target")])] <- TRUE
  result
}

graph_of <- function(x, group) {
  if (inherits(x, "pcalgjoint_graph")) {
    return(x)
  }
  if (inherits(x, "pcalgjoint_comparison")) x <- x$model
  if (!inherits(x, c("pcalgjoint_fit", "pcalgjoint_stability"))) fail("`x` must be a result of pcalgjoint.")
  if (is.null(group)) x$graph else x$graphs[[known_name(group, names(x$graphs), "group")]]
}

# A condition's graph in a screen. An edge at a variable that is cut is always directed.
without_edges_into <- function(graph, cut) {
  if (length(cut)) {
    for (name in c("edges", "class_edges")) {
      graph[[name]] <- list2DF(lapply(graph[[name]], `[`, !graph[[name]]$target %in% cut))
    }
  }
  graph
}

# One group's rows of a fit's edges. A screen lists its one network once.
edges_of <- function(fit, group) {
  group <- fit$groups[known_name(group, fit$groups, "group")]
  fit$edges[if (is.null(fit[["cut"]])) fit$edges$group == group else !fit$edges$target %in% fit$cut[[group]], ]
}

# A graph's edges by position, with each undirected one both ways.
arcs_of <- function(graph, arrows = "supported") {
  edges <- if (arrows == "class" && !is.null(graph$class_edges)) graph$class_edges else graph$edges
  source <- match(edges$source, graph$nodes)
  target <- match(edges$target, graph$nodes)
  line <- !edges$directed
  data.frame(source = c(source, target[line]), target = c(target, source[line]))
}

# The same with all that the result says of each arc.
described_arcs <- function(x, group, arrows) {
  graph <- graph_of(x, group)
  arcs <- arcs_of(graph, arrows)
  ends <- data.frame(source = graph$nodes[arcs$source], target = graph$nodes[arcs$target])
  rows_in <- function(edges) match(pair_ids(ends, graph$nodes), pair_ids(edges, graph$nodes))
  numbers_in <- function(edges) {
    own <- edges[rows_in(edges), ]
    if (!is.null(own$direction_probability)) {
      own$direction_probability <- abs((own$source != ends$source) - own$direction_probability)
    }
    as.list(own[intersect(c("weight", "probability", "direction_probability"), names(own))])
  }
  arcs$directed <- graph$edges$directed[rows_in(graph$edges)]
  fit <- if (inherits(x, "pcalgjoint_fit")) x else x[["model"]]
  if (is.null(fit)) {
    return(arcs)
  }
  edges <- if (is.null(group)) fit$edges else edges_of(fit, group)
  largest_first <- function(name) if (is.null(edges[[name]])) edges else edges[order(-abs(edges[[name]])), ]
  numbers <- numbers_in(largest_first("weight"))
  numbers$probability <- numbers_in(largest_first("probability"))$probability
  for (label in if (length(unique(edges$group)) > 1) fit$groups) {
    own <- numbers_in(edges_of(fit, label))
    numbers[paste(names(own), label, sep = "_")] <- own
  }
  list2DF(c(arcs, numbers))
}

# One number per pair of nodes, whichever way its edge points.
pair_ids <- function(edges, nodes) {
  source <- match(edges$source, nodes)
  target <- match(edges$target, nodes)
  as.double(pmin(source, target)) * length(nodes) + pmax(source, target)
}
