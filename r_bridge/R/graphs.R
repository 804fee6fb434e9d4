#' Convert a result to another package's graph
#'
#' In every form an undirected edge appears as an arc each way. `as.matrix()` gives a logical matrix in which `[i, j]`
#' means an arc from `i` to `j`. `as_amat()` gives pcalg's `amat.cpdag` coding, which is the transpose of that.
#'
#' @param x A fit, a stability selection, or one of their graphs.
#' @param group The group whose graph to take. `NULL` takes the union.
#' @param ... Not used.
#' @return An igraph graph (with the edge attribute `directed`), a `graphNEL`, a pcalg `EssGraph`, or a matrix.
#' @examplesIf has_python()
#' fit <- joint_ges(iris, "Species")
#' as_igraph(fit, "virginica")
#' as.matrix(fit$graph)
#' pcalg::isValidGraph(as_amat(fit), "cpdag")
#' @export
as_igraph <- function(x, group = NULL) {
  graph <- graph_of(x, group)
  arcs <- arcs_of(graph)
  result <- igraph::make_graph(t(as.matrix(arcs[c("source", "target")])), n = length(graph$nodes))
  result <- igraph::set_vertex_attr(result, "name", value = graph$nodes)
  igraph::set_edge_attr(result, "directed", value = arcs$directed)
}

#' @rdname as_igraph
#' @export
as_graphnel <- function(x, group = NULL) methods::as(as_essgraph(x, group), "graphNEL")

#' @rdname as_igraph
#' @export
as_essgraph <- function(x, group = NULL) {
  graph <- graph_of(x, group)
  arcs <- arcs_of(graph)
  in_edges <- lapply(split(arcs$source, factor(arcs$target, seq_along(graph$nodes))), sort)
  class <- methods::getClass("EssGraph", where = environment(pcalg::ges)) # pcalg is slow to load, so only now
  methods::new(class, nodes = graph$nodes, in.edges = in_edges)
}

#' @rdname as_igraph
#' @export
as_amat <- function(x, group = NULL) t(as.matrix(graph_of(x, group))) + 0

#' @rdname as_igraph
#' @export
as.matrix.pcalgjoint_graph <- function(x, ...) {
  adjacency <- matrix(FALSE, length(x$nodes), length(x$nodes), dimnames = list(x$nodes, x$nodes))
  adjacency[as.matrix(arcs_of(x)[c("source", "target")])] <- TRUE
  adjacency
}

graph_of <- function(x, group) {
  if (inherits(x, "pcalgjoint_graph")) {
    return(x)
  }
  if (!inherits(x, c("pcalgjoint_fit", "pcalgjoint_stability"))) fail("`x` must be a result of pcalgjoint.")
  if (is.null(group)) x$graph else x$graphs[[known_group(group, names(x$graphs))]]
}

known_group <- function(group, groups) {
  group <- as.character(group)
  if (length(group) != 1 || !group %in% groups) fail("`group` must be one of: ", toString(groups), ".")
  match(group, groups)
}

# A graph's edges by position, with each undirected one both ways.
arcs_of <- function(graph) {
  source <- match(graph$edges$source, graph$nodes)
  target <- match(graph$edges$target, graph$nodes)
  line <- !graph$edges$directed
  data.frame(source = c(source, target[line]), target = c(target, source[line]), directed = c(!line, !line[line]))
}

# One number per pair of nodes, whichever way its edge points.
pair_ids <- function(edges, nodes) {
  source <- match(edges$source, nodes)
  target <- match(edges$target, nodes)
  as.double(pmin(source, target)) * length(nodes) + pmax(source, target)
}

# For each row of a fit's edge table, the number of groups that have an edge between the same two nodes.
groups_sharing <- function(fit) {
  pairs <- pair_ids(fit$edges, fit$nodes)
  first <- match(pairs, pairs)
  tabulate(first, length(first))[first]
}
