# Objects that say more of their samples than a table does. Each becomes a plain `x` and the roles of its columns.

unwrapped <- function(x, roles) {
  # Read from an RDS file, an object's class is unknown until its package is loaded.
  if (isS4(x)) loadNamespace(attr(class(x), "package"))
  parts <- if (inherits(x, "SummarizedExperiment")) {
    of_summarized_experiment(x, roles[["assay"]])
  } else if (inherits(x, "eSet")) {
    of_expression_set(x, roles[["assay"]])
  } else if (inherits(x, "DGEList")) {
    of_dge_list(x, roles[["assay"]])
  } else if (inherits(x, "EList")) {
    experiment(x$E, x$targets)
  } else if (!is.null(roles[["assay"]])) {
    fail("`assay` applies to Bioconductor objects only.")
  } else if (inherits(x, "grouped_df")) {
    of_grouped_tibble(x, roles)
  } else {
    list(x = x)
  }
  roles$assay <- NULL
  parts[names(roles)] <- roles
  compact(parts)
}

of_summarized_experiment <- function(x, assay) {
  names <- SummarizedExperiment::assayNames(x)
  if (is.null(assay) && "counts" %in% names) assay <- "counts"
  values <- SummarizedExperiment::assay(x, if (is.null(assay)) 1 else known_name(assay, names, "assay"))
  samples <- SummarizedExperiment::colData(x)
  # DESeq2's and scran's size factors were measured on all genes, of which `x` may hold a few.
  factors <- if (identical(assay, "counts")) samples[["sizeFactor"]]
  experiment(values, as.list(samples), if (!is.null(factors)) factors * sum(values, na.rm = TRUE) / sum(factors))
}

of_expression_set <- function(x, assay) {
  names <- Biobase::assayDataElementNames(x)
  chosen <- names[known_name(if (is.null(assay)) "exprs" else assay, names, "assay")]
  experiment(Biobase::assayDataElement(x, chosen), Biobase::pData(x))
}

of_dge_list <- function(x, assay) {
  if (!is.null(assay)) known_name(assay, "counts", "assay")
  samples <- x$samples
  parts <- experiment(x$counts, samples, samples$lib.size * samples$norm.factors)
  # edgeR puts all samples in one group unless it is told of others.
  c(parts, if (length(unique(samples$group)) > 1) list(group = "group"))
}

experiment <- function(values, columns, library_size = NULL) {
  samples <- list2DF(Filter(function(own) is.atomic(own) && is.null(dim(own)), as.list(columns)), ncol(values))
  if (!is.null(colnames(values))) rownames(samples) <- make.unique(colnames(values))
  samples$.library_size <- unname(library_size)
  list(
    x = structure(list(values = values, samples = samples), class = "pcalgjoint_experiment"),
    library_size = if (!is.null(library_size)) ".library_size"
  )
}

# dplyr's groups are the groups, unless others are given. In neither case are they variables.
of_grouped_tibble <- function(x, roles) {
  group <- roles[["group"]]
  keys <- setdiff(names(attr(x, "groups")), ".rows")
  x <- list2DF(unclass(x)[names(x)])
  if (is.null(group)) {
    x[[keys[1]]] <- interaction(lapply(x[keys], as_labels), drop = TRUE, sep = " ", lex.order = TRUE)
    group <- keys[1]
  }
  named <- unlist(Filter(is_column_names, c(roles, list(group))))
  list(x = x[!names(x) %in% setdiff(keys, named)], group = group)
}
