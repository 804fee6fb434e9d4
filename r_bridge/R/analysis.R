#' How often each edge is found in subsamples
#'
#' Refits on subsamples of each group, over a path of penalties. The defaults are the jointGES paper's protocol.
#'
#' @inheritParams joint_ges
#' @inheritParams jesc
#' @param method The name of the fit to repeat: `"joint_ges"`, `"fit_gies"` or `"jesc"`.
#' @param ... Arguments of that fit, such as `penalty` or `targets`.
#' @param n_subsamples The number of subsamples.
#' @param fraction The share of each group's rows in a subsample.
#' @param multipliers The penalties to try, as multiples of the fit's own.
#' @param threshold Edges found in more than this share of subsamples are kept.
#' @param by_group Whether to count each group's edges too.
#' @param scheduler The address of a Dask scheduler to run on.
#' @return A list of class `pcalgjoint_stability`: the data frames `frequencies`, `paths` and `hubs` of the union,
#'   `by_group` with each group's frequencies, and the kept edges as `graph` and `graphs`.
#' @examplesIf has_python()
#' stable <- stability_selection(iris, "Species", n_subsamples = 20)
#' stable$hubs
#' plot(stable)
#' @export
stability_selection <- function(x, group = NULL, method = c("joint_ges", "fit_gies", "jesc"), ...,
                                n_subsamples = 100, fraction = 0.9, multipliers = c(1, 1.5, 2, 2.5), threshold = 0.6,
                                by_group = TRUE, n_jobs = NULL, scheduler = NULL, progress = NULL, seed = 0,
                                random_state = seed) {
  settings <- as.list(environment())
  settings$method <- NULL
  class <- c(joint_ges = "JointGES", fit_gies = "GIES", jesc = "JESC")[[match.arg(method)]]
  analyse("stability", class, x, group, list(...), settings)
}

#' Which edges differ between the groups
#'
#' Tests, for each edge of the union, that its weight is the same in all groups. The tests allow for the edges having
#' been chosen on the same data, and for directions that the data leave open.
#'
#' @inheritParams stability_selection
#' @param ... Arguments of [joint_ges()].
#' @param fdr The false discovery rate at which an edge is said to differ.
#' @param confidence The level of the intervals.
#' @param negligible The standardised weight or difference that counts as none. It tells "absent" and "same" from
#'   "undetermined".
#' @return A data frame of class `pcalgjoint_differences`, with a row per edge, smallest p-value first: `source`,
#'   `target`, `directed`, `p_value`, `q_value`, `verdict`, `frequency`, and each group's weight, interval and status.
#' @examplesIf has_python()
#' differences <- differential_edges(iris, "Species")
#' summary(differences)
#' plot(differences)
#' @export
differential_edges <- function(x, group = NULL, ..., fdr = 0.05, confidence = 0.95, negligible = 0.2,
                               n_subsamples = 40, n_jobs = NULL, scheduler = NULL, progress = NULL, seed = 0,
                               random_state = seed) {
  settings <- as.list(environment())
  analyse("differences", "JointGES", x, group, list(...), settings)
}

analyse <- function(name, class, x, group, fit_settings, settings) {
  if (sum(nzchar(names(fit_settings))) < length(fit_settings)) fail("The arguments in `...` must be named.")
  call_python(name, class, data_for_python(x, group), settings_for_python(fit_settings), settings_for_python(settings))
}
