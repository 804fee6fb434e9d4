#' Read data from files or tables
#'
#' Reads CSV, TSV, gzip, xlsx, Parquet and h5ad files as the command line does. The fitting functions take a path
#' directly; call this one to pass options, to see what was read, or to leave a table's IDs and annotations out.
#'
#' @param source A path, or one path per group, named by group if you like. Or a data frame or matrix.
#' @param group The name of the group column, in the file or in `samples`.
#' @param samples A sample sheet: a path, or a data frame with the sample IDs in a column or as row names.
#' @param variables Names of the variables to keep, or the path of a file that lists them.
#' @param top Keep only this many of the most variable columns.
#' @param transform One of `"log"`, `"log1p"`, `"rank-normal"` and `"pooled-rank-normal"`.
#' @param genes_in_rows Whether the file has a row per variable and a column per sample.
#' @param ... Further options of Python's `read_data`: `exclude`, `keep`, `covariates`, `sheet`, `layer`,
#'   `decimal`, `na_label`.
#' @return A list of the data frame `x`, the vector `group`, any `covariates`, and `notes` on what was left out. Pass
#'   it whole as the `x` of any fitting function.
#' @examplesIf has_python()
#' path <- tempfile(fileext = ".csv")
#' write.csv(iris, path)
#' flowers <- read_data(path, group = "Species")
#' joint_ges(flowers)
#' @export
read_data <- function(source, group = NULL, samples = NULL, variables = NULL, top = NULL, transform = NULL,
                      genes_in_rows = FALSE, ...) {
  if (length(dim(source)) == 2) {
    source <- frame_for_python(source)
  } else if (is.character(unlist(source))) {
    source <- paths_for_python(source)
  } else {
    fail("`source` must be a table, the path of a file, or several paths.")
  }
  if (is.data.frame(samples)) samples <- table_for_python(with_row_names(samples))
  if (is.character(samples)) samples <- path.expand(samples)
  options <- list(
    variables = variables, top = top, transform = transform, genes_in_rows = genes_in_rows, ...
  )
  call_python("read", source, group, samples, settings_for_python(options))
}

#' Adjust for covariates such as batch or age
#'
#' @inheritParams joint_ges
#' @param covariates Names of columns of `x`, or a data frame with a row per row of `x`. Factors and text are
#'   categorical.
#' @return The data with their covariates. Pass it as the `x` of any fitting function, which then regresses the
#'   covariates out within each group.
#' @examplesIf has_python()
#' joint_ges(adjust_covariates(iris, "Species", covariates = "Sepal.Width"))
#' @export
adjust_covariates <- function(x, group = NULL, covariates) {
  structure(list(x = x, group = group, covariates = covariates), class = "pcalgjoint_data")
}

#' What is known about the edges beforehand
#'
#' @param required,forbidden Directed edges: a table of two columns, or a list of `c(source, target)` pairs.
#' @param tiers A list of vectors of names, earliest first. No edge points to an earlier tier.
#' @param regulators If given, only these variables may be parents.
#' @param forbidden_pairs Pairs with no edge either way: the only kind that `engine = "pcalg"` can honour.
#' @return A list to pass as `knowledge`.
#' @examples
#' knowledge(forbidden = list(c("Petal.Width", "Petal.Length")), tiers = list("Sepal.Length", "Petal.Length"))
#' @export
knowledge <- function(required = NULL, forbidden = NULL, tiers = NULL, regulators = NULL, forbidden_pairs = NULL) {
  as_pairs <- function(edges) {
    if (is.character(edges) && is.null(dim(edges))) edges <- list(edges)
    if (length(dim(edges)) == 2) edges <- asplit(as.matrix(edges), 1)
    unname(lapply(edges, as_names))
  }
  known <- lapply(list(required = required, forbidden = forbidden, forbidden_pairs = forbidden_pairs), as_pairs)
  known$tiers <- unname(lapply(tiers, as_names))
  if (!is.null(regulators)) known$regulators <- as_names(regulators)
  known
}

# As a list, a single name does not become a Python string.
as_names <- function(values) as.list(as.character(unlist(values)))

paths_for_python <- function(paths) as.list(stats::setNames(path.expand(unlist(paths)), names(paths)))

# Text and factors go as codes and levels, since reticulate loses NA in anything but doubles.
column_for_python <- function(values) {
  if (is.numeric(values) || is.logical(values)) {
    return(as.array(as.double(values)))
  }
  values <- factor(values)
  list(codes = as.array(as.double(values)), levels = as.list(levels(values)))
}

table_for_python <- function(x) {
  if (inherits(x, "Matrix")) x <- as.matrix(x)
  if (length(dim(x)) != 2) {
    fail("`x` must be a data frame, a matrix, a list of them, or the path of a file, not ", class(x)[1], ".")
  }
  if (is.data.frame(x) && all(vapply(x, is.numeric, NA))) x <- as.matrix(x)
  names <- as_names(if (is.null(colnames(x))) seq_len(ncol(x)) else colnames(x))
  if (is.numeric(x)) {
    storage.mode(x) <- "double"
    list(names = names, values = x)
  } else {
    list(names = names, columns = unname(lapply(as.data.frame(x), column_for_python)))
  }
}

# Row names become a column without a name, as in a file that write.csv() made.
with_row_names <- function(x) {
  ids <- sample_names(x)
  if (is.null(ids)) {
    return(x)
  }
  x <- as.data.frame(if (inherits(x, "Matrix")) as.matrix(x) else x)
  stats::setNames(cbind(ids, x), c("", names(x)))
}

# A pandas DataFrame that stays in Python.
frame_for_python <- function(x) {
  python_module()
  reticulate::import("pcalg_joint.rhost.arguments", convert = FALSE)$table(table_for_python(with_row_names(x)))
}

# Any form of `x` and `group`, as the dictionary that rhost/arguments.py reads.
data_for_python <- function(x, group) {
  if (inherits(x, "pcalgjoint_data")) {
    data <- data_for_python(x$x, if (is.null(group)) x$group else group)
    if (is.character(x$covariates)) {
      data$covariate_names <- as_names(x$covariates)
    } else if (!is.null(x$covariates)) {
      data$covariates <- table_for_python(as.data.frame(in_row_order(x$covariates, x$x, "covariates")))
    }
    return(data)
  }
  if (is.data.frame(x) && is_string(group) && sum(names(x) == group) == 1) {
    labels <- x[[group]]
    x[[group]] <- NULL
    group <- data.frame(labels)
  }
  data <- if (is.character(x) && is.null(dim(x))) {
    list(paths = paths_for_python(x))
  } else if (is.list(x) && !is.data.frame(x)) {
    list(labels = as_names(group_names(x)), tables = unname(lapply(x, table_for_python)))
  } else {
    list(table = table_for_python(x))
  }
  c(data, group_for_python(in_row_order(group, x, "group")))
}

# The names of a table's rows or a vector's values. A data frame's row numbers are not names.
sample_names <- function(values) {
  if (is.data.frame(values)) {
    if (is.character(attr(values, "row.names"))) rownames(values)
  } else if (length(dim(values)) == 2) {
    rownames(values)
  } else if (is.atomic(values)) {
    names(values)
  }
}

# Labels or covariates that carry the names of the rows of `x` follow those names, not their position.
in_row_order <- function(values, x, what) {
  rows <- if (length(dim(x)) == 2) sample_names(x)
  own <- sample_names(values)
  if (identical(own, rows) || !any(rows %in% own)) {
    return(values)
  }
  if (anyDuplicated(own) || !all(rows %in% own)) {
    odd <- c(setdiff(rows, own), own[duplicated(own)])[1]
    fail("`", what, "` is named by sample, but lacks or repeats '", odd, "'. It must have each row name of `x` once.")
  }
  if (length(dim(values)) == 2) values[match(rows, own), , drop = FALSE] else values[match(rows, own)]
}

group_for_python <- function(group) {
  if (is.data.frame(group) && ncol(group) == 1) group <- group[[1]]
  if (is_string(group)) {
    list(group_column = group)
  } else if (!is.null(group)) {
    list(group = column_for_python(as_labels(group)))
  }
}

# As factor(), except that 100000 does not become "1e+05", and NaN is missing.
as_labels <- function(values) {
  if (!is.numeric(values)) {
    return(factor(values))
  }
  levels <- sort(unique(as.vector(values)))
  factor(match(values, levels), labels = trimws(formatC(levels, digits = 15, format = "fg")))
}

is_string <- function(value) is.character(value) && length(value) == 1

is_file <- function(value) is_string(value) && utils::file_test("-f", value)

group_names <- function(tables) {
  labels <- if (is.null(names(tables))) seq_along(tables) else names(tables)
  if (anyDuplicated(labels) || !all(nzchar(labels))) fail("Each table in the list needs a name of its own.")
  labels
}

# Settings as Python expects them: sequences stay sequences at length one, and `seed` is `random_state`.
settings_for_python <- function(settings) {
  settings <- settings[setdiff(names(settings), c("x", "group"))]
  if ("seed" %in% names(settings) && !"random_state" %in% names(settings)) settings["random_state"] <- settings["seed"]
  settings$seed <- NULL
  for (name in names(Filter(Negate(is.null), settings))) {
    value <- settings[[name]]
    if (name == "targets" && is.data.frame(value)) value <- targets_by_condition(value)
    # reticulate would turn a logical NA into TRUE.
    if (anyNA(value, recursive = TRUE)) fail("`", name, "` must not be NA.")
    settings[[name]] <- switch(name,
      targets = targets_for_python(value),
      multipliers = as.list(value),
      order = if (is_file(value)) path.expand(value) else names_or_numbers(value),
      variables = if (is_file(value)) path.expand(value) else as_names(value),
      exclude = ,
      keep = ,
      covariates = as_names(value),
      value
    )
  }
  settings
}

# From a table with a row per condition and target, where a control's target is NA or empty.
targets_by_condition <- function(table) {
  if (all(c("condition", "target") %in% names(table))) table <- table[c("condition", "target")]
  if (ncol(table) != 2) fail("A table of targets needs the two columns `condition` and `target`.")
  lapply(split(table[[2]], as_labels(table[[1]])), function(hit) hit[!is.na(hit) & hit != ""])
}

targets_for_python <- function(targets) {
  if (is_string(targets) && is.null(names(targets))) {
    return(path.expand(targets))
  }
  if (is.null(names(targets)) || anyDuplicated(names(targets))) {
    fail("`targets` must name each condition once, as in list(control = NULL, u0126 = \"Mek\").")
  }
  lapply(targets, names_or_numbers)
}

names_or_numbers <- function(columns) if (is.numeric(columns)) as.list(unname(columns)) else as_names(columns)
