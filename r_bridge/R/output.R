#' Write a result for others to read
#'
#' `write_results()` writes a folder of tables, pictures, GraphML and the report. `write_report()` writes the report
#' alone: one HTML file that loads nothing from elsewhere. `write_edges()` writes a CSV file that is safe to open in a
#' spreadsheet, and `read_edges()` reads any of these tables back. `summarise_result()` prints the report's gist.
#'
#' @param result A fit, a comparison, a stability selection or a graph. A table from [differential_edges()] stands for
#'   its whole comparison.
#' @param folder,path Where to write.
#' @param overwrite `TRUE` lets an earlier result be replaced.
#' @param around Names of the variables that the pictures and the report open on.
#' @param report `FALSE` leaves out the pictures and the report, which take most of the time.
#' @return The paths written, or the text printed, invisibly. `read_edges()` gives a data frame.
#' @examplesIf has_python()
#' write_report(compare_groups(iris, "Species"), tempfile(fileext = ".html"))
#' @export
write_results <- function(result, folder, overwrite = NULL, around = NULL, report = NULL) {
  write_in_python("write_results", result, folder, given())
}

#' @rdname write_results
#' @export
write_report <- function(result, path, overwrite = NULL, around = NULL) {
  write_in_python("write_report", result, path, given())
}

#' @rdname write_results
#' @export
write_edges <- function(result, path, overwrite = NULL) write_in_python("write_edges", result, path, given())

#' @rdname write_results
#' @export
write_graphml <- function(result, path, overwrite = NULL) write_in_python("write_graphml", result, path, given())

#' @rdname write_results
#' @export
read_edges <- function(path) call_python("read_edges", path.expand(path))

#' @rdname write_results
#' @export
summarise_result <- function(result) {
  text <- call_python("summarise", saved_bytes(result))
  writeLines(text)
  invisible(text)
}

#' Save a result for Python, R or the command line
#'
#' Within R, [saveRDS()] does as well. This file also opens in Python and with `pcalg-joint report`, and opening it runs
#' no code.
#'
#' @inheritParams write_results
#' @param path The file, by custom ending in `.pcalgjoint`. `load_result()` also takes a results folder.
#' @return `load_result()` gives the result, and `save_result()` the path, invisibly.
#' @examplesIf has_python()
#' path <- save_result(joint_ges(iris, "Species"), tempfile(fileext = ".pcalgjoint"))
#' load_result(path)
#' @export
save_result <- function(result, path, overwrite = NULL) write_in_python("save", result, path, given())

#' @rdname save_result
#' @export
load_result <- function(path) call_python("load", path.expand(path))

write_in_python <- function(name, result, path, arguments) {
  saved <- saved_bytes(result)
  options <- settings_for_python(arguments[setdiff(names(arguments), c("result", "path", "folder"))])
  invisible(call_python("write", name, saved, path.expand(path), options))
}

# A result in the format of save_result().
saved_bytes <- function(result) {
  if (inherits(result, "pcalgjoint_graph")) {
    return(call_python("pack_graph", graph_for_python(result)))
  }
  if (!inherits(result, paste0("pcalgjoint_", c("fit", "comparison", "stability", "differences")))) {
    fail("Expected a result of pcalgjoint, not ", class(result)[1], ".")
  }
  saved <- if (is.data.frame(result)) attr(result, "saved") else result[["saved"]]
  if (is.null(saved)) saved_from_tables(result) else saved
}

graph_for_python <- function(graph) list(nodes = as_names(graph$nodes), edges = table_for_python(graph$edges))
