#' Scores for pcalg's searches
#'
#' Each function returns a [pcalg::Score-class] object for [pcalg::ges()], [pcalg::gies()], [pcalg::gds()] and
#' [pcalg::simy()]. `joint_score()` is jointGES's score of the union of the groups' graphs. `interventional_score()`
#' is the BIC of one graph under interventions. `jesc_score()` is JESC's posterior of one graph common to all groups.
#'
#' The `repr` of a search's result holds least-squares coefficients in the data's units. With several groups they are
#' common to the groups, each of which keeps its own mean; [joint_ges()] gives each group's own.
#'
#' A score refers to a live Python object, so it cannot be used after [readRDS()].
#'
#' @inheritParams joint_ges
#' @inheritParams jesc
#' @param center `"condition"` gives each condition its own means. `"pooled"` is pcalg's choice.
#' @param missing `"error"` refuses missing values, and `"drop"` leaves their rows out.
#' @param targets A named list of each condition's targets, a data frame of them, or a file: see [fit_gies()].
#' @param prior The prior on the number of parents: `"complexity"` or `"poisson"`.
#' @param support `"common"` pays that prior once, and `"identical"` once per group.
#' @return An object of a subclass of pcalg's `Score`.
#' @examplesIf has_python()
#' found <- pcalg::ges(joint_score(iris, "Species"))
#' found$repr$weight.mat()
#' @export
joint_score <- function(x, group = NULL, penalty = NULL, max_parents = NULL, missing = NULL) {
  new_score("JointBIC", x, given())
}

#' @rdname joint_score
#' @export
interventional_score <- function(x, group = NULL, targets = NULL, center = NULL, penalty = NULL, max_parents = NULL,
                                 missing = NULL) {
  new_score("InterventionalBIC", x, given())
}

#' @rdname joint_score
#' @export
jesc_score <- function(x, group = NULL, prior = NULL, support = NULL, coupling = NULL, alpha = NULL, gamma = NULL,
                       nu0 = NULL, c1 = NULL, max_parents = NULL, missing = NULL) {
  new_score("JESCScore", x, given())
}

new_score <- function(class, x, arguments) {
  job <- job_of(x, arguments)
  do.call(shared_r_code()$python_score, call_python("score", class, data_for_python(job$data), job$settings))
}
