#' How much a variable moves the others
#'
#' `total_effects()` says how much each target changes when the source is raised by one unit, in each group.
#' `predict_shift()` gives every variable's change in mean under an intervention on the network of [fit_gies()], which
#' need not have been run; `predict()` does the same.
#'
#' @inheritParams compare_groups
#' @param fit,object A fit.
#' @param source The name of the variable that is raised.
#' @param targets Names of variables. By default all others.
#' @param confidence,interval A level such as 0.95.
#' @param ... For `total_effects()`, the arguments of [joint_ges()] that describe `data`.
#' @param shifts A named vector of what is added to each target's equation, in the data's units.
#' @return A data frame. For effects: `source`, `target`, `group`; `low` to `high`, the range over the directions that
#'   are open; whether that is one number (`identified`); and `ci_low` to `ci_high`, which add sampling error. For a
#'   prediction: `node`, `shift` and, with `interval`, `low` and `high`.
#' @examplesIf has_python()
#' total_effects(joint_ges(iris, "Species"), source = "Petal.Length", targets = "Petal.Width")
#' @export
total_effects <- function(fit, data = NULL, group = NULL, source, targets = NULL, confidence = NULL, ...) {
  own <- list(source = as_text(source), targets = if (!is.null(targets)) as_names(targets), confidence = confidence)
  on_data("total_effects", fit, data, list(group = group, ...), own)
}

#' @rdname total_effects
#' @export
predict_shift <- function(fit, shifts, interval = NULL) {
  ask("predict_shift", fit, list(shifts = as.list(shifts), interval = interval))
}

#' @rdname total_effects
#' @importFrom stats predict
#' @export
predict.pcalgjoint_fit <- function(object, shifts, interval = NULL, ...) {
  if (object$method != "GIES") fail("Predictions need a fit of fit_gies(). For this one, see total_effects().")
  predict_shift(object, shifts, interval)
}

#' How well a fit describes the data
#'
#' `residuals()` gives what each variable's equation leaves, once covariates, hidden factors and counting noise have
#' been taken out. `logLik()` sums the log density of the rows, each under its own group's network; on new `data` it
#' is a held-out score. The graph was chosen on the fitted data, so `AIC()` and `BIC()` of those are only a guide.
#'
#' @inheritParams compare_groups
#' @param object A fit.
#' @param ... The arguments of [joint_ges()] that describe `data`.
#' @return A matrix with a row per sample that was used and a column per variable; a `logLik`; the number of samples.
#' @examplesIf has_python()
#' fit <- joint_ges(iris, "Species")
#' head(residuals(fit))
#' logLik(fit)
#' @importFrom stats logLik nobs residuals
#' @export
residuals.pcalgjoint_fit <- function(object, data = NULL, group = NULL, ...) {
  on_data("residuals", object, data, list(group = group, ...))
}

#' @rdname residuals.pcalgjoint_fit
#' @export
logLik.pcalgjoint_fit <- function(object, data = NULL, group = NULL, ...) {
  found <- on_data("log_likelihood", object, data, list(group = group, ...))
  structure(found$value, nobs = found$nobs, df = found$df, class = "logLik")
}

#' @rdname residuals.pcalgjoint_fit
#' @export
nobs.pcalgjoint_fit <- function(object, ...) sum(object$group_sizes)

#' Every candidate edge and its probability
#'
#' @param fit A fit.
#' @param minimum The probability above which an edge is listed.
#' @return A data frame of `source`, `target`, `group`, `probability` and what is known of the direction, best first.
#' @examplesIf has_python()
#' head(edge_probabilities(joint_ges(iris, "Species"), minimum = 0.5))
#' @export
edge_probabilities <- function(fit, minimum = NULL) {
  if (is.null(minimum) && "probabilities" %in% names(fit)) {
    return(fit$probabilities)
  }
  ask("edge_probabilities", fit, given())
}

#' More of JESC's posterior
#'
#' `edge_differences()` gives the probability that an edge is in one group and not in another. The intervals are
#' credible intervals, the draws are weighted graphs and their variances, and `precision_matrix()` is one group's.
#'
#' @inheritParams edge_probabilities
#' @param fit A fit of [jesc()].
#' @param groups,group Names of groups.
#' @param level The level of the intervals.
#' @param n_draws The number of draws.
#' @return A data frame, or for `precision_matrix()` a matrix.
#' @examplesIf has_python()
#' head(draw_weights(jesc(iris, "Species", order = 1:4), n_draws = 10))
#' @name posterior
NULL

#' @rdname posterior
#' @export
edge_differences <- function(fit, groups = NULL, minimum = NULL) ask("differences", fit, given())

#' @rdname posterior
#' @export
weight_intervals <- function(fit, level = NULL, minimum = NULL) ask("weight_intervals", fit, given())

#' @rdname posterior
#' @export
variance_intervals <- function(fit, level = NULL) ask("variance_intervals", fit, given())

#' @rdname posterior
#' @export
draw_weights <- function(fit, n_draws = NULL) ask("draw_weights", fit, given())

#' @rdname posterior
#' @export
draw_variances <- function(fit, n_draws = NULL) ask("draw_variances", fit, given())

#' @rdname posterior
#' @export
precision_matrix <- function(fit, group) ask("precision", fit, list(group = as_text(group)))

ask <- function(name, result, arguments) {
  arguments$fit <- NULL
  call_python("ask", name, saved_bytes(result), settings_for_python(compact(arguments)))
}

on_data <- function(name, fit, data, roles, settings = list()) {
  saved <- saved_bytes(fit)
  job <- job_from(fit, data, compact(roles))
  if (length(job$settings)) fail("Unknown argument `", names(job$settings)[1], "`.")
  call_python("on_data", name, saved, data_for_python(job$data), compact(settings))
}
