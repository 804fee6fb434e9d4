#' Read data from files, tables or Bioconductor objects
#'
#' Reads CSV, TSV, gzip, xlsx, Parquet, h5ad and 10x files as the command line does. The fitting functions take a path
#' or an object directly; call this one to choose groups or variables, to transform, or to leave a table's IDs out.
#'
#' @inheritParams joint_ges
#' @param source A path, or one path per group, named by group if you like. Or a data frame, a matrix or a
#'   Bioconductor object.
#' @param group The name of the group column, in the data or in `samples`.
#' @param samples A sample sheet: a path, or a data frame with the sample IDs in a column or as row names.
#' @param variables Names of the variables to keep, or the path of a file that lists them.
#' @param transform One of `"log"`, `"log1p"`, `"rank-normal"` and `"pooled-rank-normal"`.
#' @param genes_in_rows Whether the table has a row per variable and a column per sample.
#' @param ... Further options:
#' * `groups`: the groups to keep.
#' * `subject`, `covariates`, `library_size`: names of columns that describe the samples.
#' * `exclude`: columns, variables, samples or groups to leave out. `keep`: variables to keep in any case.
#' * `counts`: whether the values are counts, where their look would mislead.
#' * `sheet` of a workbook, `layer` of an h5ad file, the `decimal` mark, and `na_label` (`"group"` or `"missing"`).
#' @return A list of the data frame `x`; each row's `group`, `subject`, `library_size`, `covariates`, other
#'   `annotations` and `sample_names`, where there are any; and `notes` on what was left out. Pass it whole as the `x`
#'   of any fitting function.
#' @examplesIf has_python()
#' path <- tempfile(fileext = ".csv")
#' write.csv(iris, path)
#' flowers <- read_data(path, group = "Species", groups = c("setosa", "virginica"))
#' joint_ges(flowers)
#' @export
read_data <- function(source, group = NULL, samples = NULL, variables = NULL, top = NULL, transform = NULL,
                      genes_in_rows = NULL, ..., assay = NULL) {
  options <- given(...)
  options <- unwrapped(source, options[setdiff(names(options), c("source", "samples"))])
  source <- options[["x"]]
  options$x <- NULL
  if (!is.null(group) && !is_string(group)) fail("`group` must be the name of a column.")
  options <- settings_for_python(options)
  if (!is.null(samples)) options$samples <- if (is_string(samples)) path.expand(samples) else table_for_python(samples)
  read <- call_python("read_data", source_for_python(source), options)
  read$x <- as.data.frame(`rownames<-`(read$x, NULL))
  read
}

source_for_python <- function(source) {
  if (inherits(source, "pcalgjoint_experiment")) {
    x_for_python(source)
  } else if (length(dim(source)) == 2) {
    table_for_python(source)
  } else if (!is.character(unlist(source))) {
    fail("`source` must be a table, a Bioconductor object, the path of a file, or several paths.")
  } else if (is.null(names(source))) {
    if (length(source) == 1) path.expand(source[[1]]) else as.list(path.expand(unlist(source)))
  } else {
    list(kind = "tables", labels = as_names(names(source)), tables = as.list(path.expand(unname(unlist(source)))))
  }
}

#' Adjust for covariates such as batch or age
#'
#' Fits and analyses take `covariates` themselves. This function serves the scores too.
#'
#' @inheritParams joint_ges
#' @return The data with their covariates. Pass it as the `x` of any fit or score, which then regresses the covariates
#'   out within each group.
#' @examplesIf has_python()
#' joint_ges(adjust_covariates(iris, "Species", covariates = "Sepal.Width"))
#' @export
adjust_covariates <- function(x, group = NULL, covariates) {
  structure(list(x = x, group = group, covariates = covariates), class = "pcalgjoint_data")
}

# The arguments that describe the data. All others are settings.
row_roles <- c("group", "subject", "library_size", "covariates")
data_roles <- c(row_roles, "top", "assay")

# Text that repeats is the rows' own values.
is_column_names <- function(value) is_paths(value) && !anyDuplicated(value)

names_columns <- function(value, role) if (role == "covariates") is_column_names(value) else is_string(value)

# One list of a plain `x` and all that is known of its rows, whatever form the user gave them in.
gathered <- function(x, roles, keep = NULL) {
  if (inherits(x, "pcalgjoint_data")) {
    known <- compact(unclass(x))
    for (role in intersect(row_roles, names(roles))) {
      named <- roles[[role]]
      if (names_columns(named, role) && all(named %in% names(x$annotations))) roles[[role]] <- x$annotations[named]
    }
    known[names(roles)] <- roles
    if (length(x$sample_names) && length(x$sample_names) == nrow(x$x)) rownames(known$x) <- make.unique(x$sample_names)
    return(gathered(known$x, known[setdiff(names(known), c("x", "sample_names"))], keep))
  }
  if (!is_paths(x)) {
    return(unwrapped(x, roles))
  }
  for_reader <- vapply(names(roles), function(role) role == "top" || names_columns(roles[[role]], role), NA)
  read <- do.call(read_data, c(list(x), roles[for_reader], if ("top" %in% names(roles)) list(keep = keep)))
  gathered(read, roles[!for_reader])
}

# The dictionary that rhost/arguments.py reads.
data_for_python <- function(data) {
  x <- data[["x"]]
  group <- data[["group"]]
  # Numbers serve as labels only once they are text.
  if (is_string(group) && is.data.frame(x) && group %in% names(x)) x[[group]] <- as_labels(x[[group]])
  if (is_string(group) && inherits(x, "pcalgjoint_experiment") && group %in% names(x$samples)) {
    x$samples[[group]] <- as_labels(x$samples[[group]])
  }
  roles <- intersect(row_roles, names(data))
  data[roles] <- Map(role_for_python, data[roles], roles)
  data$x <- x_for_python(x)
  if (!is.null(data[["annotations"]])) data$annotations <- table_for_python(data$annotations)
  data$notes <- as.list(data[["notes"]])
  data
}

role_for_python <- function(value, role) {
  if (names_columns(value, role)) {
    return(if (role == "covariates") as_names(value) else value)
  }
  if (role == "covariates") {
    return(table_for_python(if (is.null(dim(value))) data.frame(covariate = value) else value))
  }
  if (length(dim(value)) == 2) {
    if (ncol(value) != 1) fail("`", role, "` must be one column, not ", ncol(value), ".")
    value <- stats::setNames(if (is.matrix(value)) value[, 1] else value[[1]], sample_names(value))
  }
  column_for_python(if (role == "library_size") value else as_labels(value))
}

# A function's arguments, parted into its data and its settings.
job_of <- function(x, arguments) {
  arguments <- arguments[setdiff(names(arguments), c("x", "data", "method"))]
  is_data <- names(arguments) %in% data_roles
  settings <- settings_for_python(arguments[!is_data])
  targeted <- if (is.list(settings[["targets"]])) Filter(is.character, unlist(settings$targets, recursive = FALSE))
  list(data = gathered(x, arguments[is_data], targeted), roles = arguments[is_data], settings = settings)
}
