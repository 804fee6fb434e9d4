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
#' @inheritParams fit_gies
#' @inheritParams jesc
#' @param prior The prior on the number of parents: `"complexity"` or `"poisson"`.
#' @param support `"common"` pays that prior once, and `"identical"` once per group.
#' @return An object of a subclass of pcalg's `Score`.
#' @examplesIf has_python()
#' found <- pcalg::ges(joint_score(iris, "Species"))
#' found$repr$weight.mat()
#' @export
joint_score <- function(x, group = NULL, penalty = "auto", max_parents = NULL, missing = "error") {
  new_score("JointBIC", x, group, as.list(environment()))
}

#' @rdname joint_score
#' @export
interventional_score <- function(x, group = NULL, targets, center = "condition", penalty = "auto",
                                 max_parents = NULL, missing = "error") {
  force(targets)
  new_score("InterventionalBIC", x, group, as.list(environment()))
}

#' @rdname joint_score
#' @export
jesc_score <- function(x, group = NULL, prior = "complexity", support = "common", coupling = "auto", alpha = 0.999,
                       gamma = "auto", nu0 = 0.1, c1 = 2, max_parents = NULL, missing = "error") {
  new_score("JESCScore", x, group, as.list(environment()))
}

new_score <- function(class, x, group, settings) {
  parts <- call_python("score", class, data_for_python(x, group), settings_for_python(settings))
  do.call(shared_r_code()$python_score, parts)
}
