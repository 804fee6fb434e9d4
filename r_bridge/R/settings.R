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

# The arguments of the calling function, with those in its `...`. One that is NULL is left to Python's default.
given <- function(...) {
  if (sum(nzchar(...names())) < ...length()) fail("The arguments in `...` must be named.")
  compact(c(as.list(parent.frame()), list(...)))
}

# Settings as Python expects them: sequences stay sequences at length one, and `seed` is `random_state`.
settings_for_python <- function(settings) {
  if (is.null(settings[["random_state"]])) settings$random_state <- settings[["seed"]]
  settings$seed <- NULL
  for (name in names(settings)) {
    value <- settings[[name]]
    if (name == "targets" && is.data.frame(value)) value <- targets_by_condition(value)
    # reticulate would turn a logical NA into TRUE.
    if (anyNA(value, recursive = TRUE)) fail("`", name, "` must not be NA.")
    settings[[name]] <- switch(name,
      targets = targets_for_python(value),
      multipliers = ,
      penalties = as.list(value),
      order = if (is_file(value)) path.expand(value) else names_or_numbers(value),
      variables = ,
      groups = if (is_file(value)) path.expand(value) else as_names(value),
      around = ,
      control = ,
      exclude = ,
      keep = ,
      covariates = as_names(value),
      reference = ,
      source = as_text(value),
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
