essgraph_of <- function(nodes, in_edges) {
  new("EssGraph", nodes = nodes, in.edges = lapply(in_edges, as.integer))
}

# The nodes and in-edges of any of pcalg's graphs, or NULL for anything else.
graph_parts <- function(graph) {
  if (is.list(graph)) graph <- graph[["essgraph"]]
  if (is(graph, "pcAlgo")) graph <- graph@graph
  if (is(graph, "graph")) graph <- as(graph, "EssGraph")
  if (is(graph, "EssGraph") || is(graph, "ParDAG")) {
    list(nodes = as.character(graph$.nodes), in_edges = lapply(unname(graph$.in.edges), as.integer))
  }
}
