#' What differs between the groups
#'
#' Fits the networks, and tests whether each edge, each variable's regulation and the whole network differ. The tests
#' allow for the edges having been chosen on the same data, and for directions that the data leave open.
#' `differential_edges()` gives the table of edges alone, and `group_contrasts()` compares the groups two at a time.
#'
#' @param x The data, in any form that [joint_ges()] takes. Or a fit, whose settings are then used.
#' @param group A label per row, or the name of the column that holds them.
#' @param data The data of the fit. A fit remembers them until the session ends, so they are needed only after
#'   [readRDS()] or [load_result()].
#' @param ... Arguments of [joint_ges()], such as `subject`, `covariates` or `top`, and of the tests:
#' * `fdr`: the false discovery rate at which an edge or a variable is said to differ.
#' * `confidence`: the level of the intervals.
#' * `negligible`: the standardised weight or difference that counts as none. It tells "absent" and "same" from
#'   "undetermined".
#' @return A list of class `pcalgjoint_comparison`:
#' * `edges`: a row per edge, smallest p-value first: `source`, `target`, `directed`, `p_value`, `q_value`, `verdict`,
#'   `frequency`, `samples_needed` to settle it, and each group's weight, interval and status.
#' * `weights`: the same weights, with a row per edge and group.
#' * `variables`: the test of each variable. `network_p_value`: that of the whole network.
#' * `programmes`: whether each set of variables that move together varies more in one group.
#' * `programme_loadings`: each variable's correlation with each programme.
#' * `model`: the fit. `conclusion` and `notes`: the result in sentences.
#' @examplesIf has_python()
#' comparison <- compare_groups(iris, "Species")
#' comparison
#' head(group_contrasts(comparison, reference = "setosa"))
#' plot(comparison)
#' @export
compare_groups <- function(x, ...) UseMethod("compare_groups")

#' @rdname compare_groups
#' @export
compare_groups.default <- function(x, group = NULL, ...) analyse("compare_groups", "JointGES", job_of(x, given(...)))

#' @rdname compare_groups
#' @export
compare_groups.pcalgjoint_fit <- function(x, data = NULL, group = NULL, ...) {
  analyse("compare_groups", saved_bytes(x), job_from(x, data, given(...)))
}

#' @rdname compare_groups
#' @export
differential_edges <- function(x, ...) {
  comparison <- compare_groups(x, ...)
  structure(comparison$edges, saved = comparison$saved)
}

#' @rdname compare_groups
#' @param comparison The result of `compare_groups()` or `differential_edges()`.
#' @param reference A group to compare each other one with. By default every two are compared.
#' @export
group_contrasts <- function(comparison, reference = NULL) ask("contrasts", comparison, list(reference = reference))

#' How often each edge is found in subsamples
#'
#' Refits on subsamples of each group, over a path of penalties. The defaults are the jointGES paper's protocol.
#'
#' @inheritParams compare_groups
#' @param method The name of the fit to repeat: `"joint_ges"`, `"fit_gies"` or `"jesc"`.
#' @param ... Arguments of that fit, such as `subject` or `targets`, and of the selection:
#' * `n_subsamples`, and the `fraction` of each group's rows in one.
#' * `multipliers`: the penalties to try, as multiples of the fit's own.
#' * `threshold`: edges found in more than this share of subsamples are kept.
#' * `by_group`: whether to count each group's edges too.
#' * `n_jobs` workers, or the address of a Dask `scheduler`.
#' @return A list of class `pcalgjoint_stability`: the data frames `frequencies`, `paths` and `hubs` of the union,
#'   `by_group` with each group's frequencies, the kept edges as `graph` and `graphs`, and the `model` fitted on them.
#' @examplesIf has_python()
#' stable <- stability_selection(iris, "Species", n_subsamples = 20)
#' stable$hubs
#' plot(stable)
#' @export
stability_selection <- function(x, ...) UseMethod("stability_selection")

#' @rdname stability_selection
#' @export
stability_selection.default <- function(x, group = NULL, method = c("joint_ges", "fit_gies", "jesc"), ...) {
  analyse("stability_selection", estimators[[match.arg(method)]], job_of(x, given(...)))
}

#' @rdname stability_selection
#' @export
stability_selection.pcalgjoint_fit <- function(x, data = NULL, group = NULL, ...) {
  analyse("stability_selection", saved_bytes(x), job_from(x, data, given(...)))
}

#' Cross-validate the penalty
#'
#' The penalty that predicts best tends to keep more edges than the one that finds the graph best.
#'
#' @inheritParams compare_groups
#' @param method `"joint_ges"` or `"fit_gies"`.
#' @param ... Arguments of that fit, the `penalties` to try, and `n_folds`.
#' @return A data frame with a row per `penalty`: `n_edges`, the held-out `log_likelihood` of a row, its
#'   `standard_error`, and whether it is `chosen`.
#' @examplesIf has_python()
#' penalty_path(iris, "Species", penalties = c(5, 50))
#' @export
penalty_path <- function(x, ...) UseMethod("penalty_path")

#' @rdname penalty_path
#' @export
penalty_path.default <- function(x, group = NULL, method = c("joint_ges", "fit_gies"), ...) {
  analyse("penalty_path", estimators[[match.arg(method)]], job_of(x, given(...)))
}

#' @rdname penalty_path
#' @export
penalty_path.pcalgjoint_fit <- function(x, data = NULL, group = NULL, ...) {
  analyse("penalty_path", saved_bytes(x), job_from(x, data, given(...)))
}

#' Set jointGES beside GES and PC in each group
#'
#' Counts the stable edges of all three methods on the same subsamples, as in Table 1 of the jointGES paper.
#'
#' @inheritParams joint_ges
#' @param ... `n_subsamples`, the level `alpha` of PC's tests, `seed`, and the arguments of [joint_ges()] that describe
#'   the data.
#' @return A data frame with a row per method: each group's edges, the `shared` ones, and the `hubs`.
#' @examplesIf has_python() && interactive()
#' compare_methods(iris, "Species", n_subsamples = 10)
#' @export
compare_methods <- function(x, group = NULL, ...) {
  job <- job_of(x, given(...))
  call_python("compare_methods", data_for_python(job$data), job$settings)
}

analyse <- function(name, estimator, job) {
  result <- call_python("analyse", name, estimator, data_for_python(job$data), job$settings)
  if (is.data.frame(result)) result else with_data(result, job)
}
