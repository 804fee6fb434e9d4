# R's vectors, tables and matrices as the dictionaries that rhost/tables.py reads.

# As a list, a single name does not become a Python string.
as_names <- function(values) as.list(as_text(unlist(values)))

# As as.character(), except that 100000 does not become "1e+05".
as_text <- function(values) {
  if (!is.numeric(values)) as.character(values) else trimws(formatC(values, digits = 15, format = "fg"))
}

is_string <- function(value) is.character(value) && length(value) == 1

is_file <- function(value) is_string(value) && utils::file_test("-f", value)

is_paths <- function(x) is.character(x) && is.null(dim(x))

compact <- function(values) Filter(Negate(is.null), values)

# The names of a table's rows or a vector's values. A data frame's row numbers are not names.
sample_names <- function(values) {
  if (is.data.frame(values)) {
    if (is.character(attr(values, "row.names"))) rownames(values)
  } else if (length(dim(values)) == 2) {
    rownames(values)
  } else {
    names(values)
  }
}

column_names <- function(x) if (is.null(colnames(x))) as.character(seq_len(ncol(x))) else colnames(x)

described <- function(kind, x, ...) list(kind = kind, n_rows = NROW(x), rows = sample_names(x), ...)

# integer64 keeps its bits in a double, and only bit64's methods read them. What a double cannot hold is an ID.
without_integer64 <- function(values) {
  if (!inherits(values, "integer64")) {
    return(values)
  }
  loadNamespace("bit64")
  plain <- if (any(abs(values) > 2^53, na.rm = TRUE)) as.character(values) else as.double(values)
  attributes(plain) <- attributes(unclass(values))
  plain
}

# R's NA is a signalling NaN, of which NumPy warns. A matrix of doubles without one is not copied.
as_doubles <- function(values) {
  if (!is.double(values)) storage.mode(values) <- "double"
  if (anyNA(values)) values[is.na(values)] <- NaN
  unclass(values)
}

# As factor(), with numbers in full and NaN missing.
as_labels <- function(values) {
  values <- without_integer64(values)
  if (!is.numeric(values)) {
    return(factor(values))
  }
  levels <- sort(unique(as.vector(values)))
  stats::setNames(factor(match(values, levels), seq_along(levels), as_text(levels)), names(values))
}

# Text and factors go as codes and levels, since reticulate loses NA in anything but doubles.
cells_for_python <- function(values) {
  values <- without_integer64(values)
  if (is.numeric(values) || is.logical(values)) {
    return(list(values = as.array(as_doubles(as.double(values)))))
  }
  values <- factor(values)
  list(values = as.array(as_doubles(as.double(values))), levels = as.list(levels(values)), ordered = is.ordered(values))
}

column_for_python <- function(values) c(described("column", values), cells_for_python(values))

table_for_python <- function(x) {
  if (inherits(x, c("DataFrame", "DFrame"))) x <- methods::as(x, "data.frame")
  if (length(dim(x)) != 2) {
    fail(
      "`x` must be a data frame, a matrix, a list of them, a Bioconductor object or the path of a file, not ",
      class(x)[1], "."
    )
  }
  is_plain <- function(column) is.numeric(column) && !is.object(column)
  if (!is.data.frame(x) || (length(x) && all(vapply(x, is_plain, NA)))) x <- as.matrix(without_integer64(x))
  if (is.numeric(x)) {
    return(described("matrix", x, names = column_names(x), values = as_doubles(x)))
  }
  columns <- lapply(as.data.frame(x), cells_for_python)
  described("frame", x, names = as.list(column_names(x)), columns = unname(columns))
}

# `values` has a column per sample. It is neither turned nor made dense here.
experiment_for_python <- function(values, samples) {
  names <- if (is.null(rownames(values))) as.character(seq_len(nrow(values))) else rownames(values)
  if (inherits(values, "sparseMatrix") || (inherits(values, "DelayedArray") && DelayedArray::is_sparse(values))) {
    if (inherits(values, "DelayedArray")) values <- methods::as(values, "dgCMatrix")
    values <- methods::as(methods::as(methods::as(values, "CsparseMatrix"), "generalMatrix"), "dMatrix")
    values <- list(x = as.array(as_doubles(values@x)), i = as.array(values@i), p = as.array(values@p))
  } else {
    values <- as.matrix(without_integer64(values))
    if (!is.numeric(values)) fail("The assay must hold numbers.")
    values <- as_doubles(values)
  }
  list(kind = "experiment", values = values, names = names, samples = table_for_python(samples))
}

# Any form of the data but paths.
x_for_python <- function(x) {
  if (inherits(x, "pcalgjoint_experiment")) {
    experiment_for_python(x$values, x$samples)
  } else if (inherits(x, "sparseMatrix")) {
    x_for_python(experiment(Matrix::t(x), list())$x)
  } else if (is.list(x) && !is.data.frame(x)) {
    labels <- if (is.null(names(x))) seq_along(x) else names(x)
    if (anyDuplicated(labels) || !all(nzchar(labels))) fail("Each table in the list needs a name of its own.")
    list(kind = "tables", labels = as_names(labels), tables = unname(lapply(x, table_for_python)))
  } else {
    table_for_python(x)
  }
}
