# Results of version 0.1.0 hold tables alone. They go to Python as the tables of a results folder.

saved_from_tables <- function(result) {
  parts <- if (inherits(result, "pcalgjoint_fit")) {
    tables_of_fit(result)
  } else if (inherits(result, "pcalgjoint_stability")) {
    tables_of_stability(result)
  } else {
    tables_of_differences(result)
  }
  tables <- lapply(compact(parts$tables), table_for_python)
  call_python("pack_tables", tables, as_names(parts$nodes), compact(parts$settings))
}

tables_of_fit <- function(fit) {
  tables <- list(
    edges = fit$edges, union = fit$graph$edges, probabilities = fit$probabilities, diagnostics = fit$diagnostics
  )
  list(tables = tables, nodes = fit$nodes, settings = list(estimator = fit$method, penalty = fit$penalty))
}

tables_of_stability <- function(stable) {
  graphs <- if (length(stable$graphs)) stable$graphs else list(network = stable$graph)
  tables <- list(
    edges = stacked(lapply(graphs, `[[`, "edges")), union = stable$graph$edges, frequencies = stable$frequencies,
    hubs = stable$hubs, group_frequencies = stacked(stable$by_group)
  )
  list(tables = tables, nodes = stable$graph$nodes, settings = stable[c("n_subsamples", "threshold")])
}

tables_of_differences <- function(differences) {
  weights <- weights_by_group(differences)
  tables <- list(
    edges = weights[weights$status == "present", c("source", "target", "group", "weight", "directed")],
    union = differences[c("source", "target", "directed")], differences = differences,
    intervals = weights[names(weights) != "directed"]
  )
  list(tables = tables, nodes = union(differences$source, differences$target), settings = list())
}

# The groups' tables as one, with the group as its third column.
stacked <- function(tables) {
  with_group <- function(table, group) cbind(table[1:2], group = rep(group, nrow(table)), table[-(1:2)])
  do.call(rbind, unname(Map(with_group, lapply(tables, as.data.frame), names(tables))))
}

# A table of differences with a row per edge and group.
weights_by_group <- function(differences) {
  groups <- sub("^weight_", "", grep("^weight_", names(differences), value = TRUE))
  kinds <- c("weight", "low", "high", "status")
  ends <- c("source", "target", "directed")
  needed <- c(ends, "q_value", "verdict", outer(kinds, groups, paste, sep = "_"))
  if (!length(groups) || !all(needed %in% names(differences))) fail("This needs all columns of the differences.")
  own <- function(group) stats::setNames(differences[c(ends, paste(kinds, group, sep = "_"))], c(ends, kinds))
  stacked(sapply(groups, own, simplify = FALSE))
}
