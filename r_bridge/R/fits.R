#' Estimate one causal network per group
#'
#' jointGES: a greedy search finds the union of the groups' graphs, and a lasso then selects each group's edges.
#'
#' @param x A data frame or matrix with a row per sample, a named list with a table per group, the path of a file
#'   (or of one per group), or the result of [read_data()] or [adjust_covariates()].
#' @param group A label per row, or the name of the column that holds them. `NULL` means one group. Labels
#'   named by sample are matched to the row names of `x`.
#' @param penalty `"auto"`, `"bic"`, or the cost of an edge in log-likelihood units, like pcalg's `lambda`.
#' @param max_parents The most parents that a variable may have. `NULL` takes a safe bound from the smallest group.
#' @param refine Whether to improve the search's result by reordering the variables.
#' @param restarts The number of further, randomised rounds of reordering.
#' @param lasso `"informed"` lets the other groups weight each edge, `"cv"` cross-validates each group alone, and a
#'   number is a fixed penalty on standardised columns.
#' @param member Which DAG of the union's class the lasso starts from: `"canonical"` or `"sparsest"`.
#' @param knowledge The result of [knowledge()], or the path of a knowledge file.
#' @param engine `"auto"`, `"builtin"` or `"pcalg"`. The answer is the same.
#' @param missing `"error"` refuses missing values, and `"drop"` leaves their rows out.
#' @param time_limit Seconds after which the fit stops with an error.
#' @param progress Whether to show a progress bar. `NULL` shows one on a terminal.
#' @param seed,random_state Two names for the seed. R's own random numbers are neither used nor changed.
#' @return A list of class `pcalgjoint_fit`, which holds no reference to Python:
#' * `edges`: a data frame with a row per edge and group: `source`, `target`, `group`, `weight`, `directed` and, where
#'   the method gives one, `probability`. `directed` is `FALSE` where the data leave the direction open.
#' * `graph` and `graphs`: the equivalence classes of the union and of each group. See [as_igraph()].
#' * `variances`: the residual variances, with a row per variable and a column per group.
#' * `nodes`, `groups`, `method` and, after a search, `penalty`, `engine` and `group_sizes`.
#' @seealso [plot.pcalgjoint_fit()], [differential_edges()], [stability_selection()]
#' @references Wang, Segarra and Uhler (2020). High-dimensional joint estimation of multiple directed Gaussian
#'   graphical models. Electronic Journal of Statistics 14.
#' @examplesIf has_python()
#' fit <- joint_ges(iris[1:4], group = iris$Species)
#' summary(fit)
#' coef(fit, "setosa")
#' @export
joint_ges <- function(x, group = NULL, penalty = "auto", max_parents = NULL, refine = TRUE, restarts = 0,
                      lasso = "informed", member = "canonical", knowledge = NULL, engine = "auto",
                      missing = "error", time_limit = NULL, progress = NULL, seed = 0, random_state = seed) {
  fit_in_python("JointGES", x, group, as.list(environment()))
}

#' Estimate one causal network from interventions
#'
#' @inheritParams joint_ges
#' @param targets A named list that gives each condition's targets, by name or by column number, with `NULL` for a
#'   control. Or a data frame of `condition` and `target`, or the path of a targets file.
#' @param center `"condition"` gives each condition its own means, so that batch shifts do no harm. `"pooled"` is
#'   pcalg's choice.
#' @inherit joint_ges return
#' @examplesIf has_python()
#' set.seed(1)
#' condition <- rep(c("control", "knockdown"), each = 200)
#' a <- rnorm(400)
#' b <- ifelse(condition == "control", a, 0) + rnorm(400)
#' fit_gies(data.frame(a, b), condition, targets = list(control = NULL, knockdown = "b"))$graph
#' @export
fit_gies <- function(x, group = NULL, targets, center = "condition", penalty = "auto", max_parents = NULL,
                     refine = TRUE, restarts = 0, knowledge = NULL, engine = "auto", missing = "error",
                     time_limit = NULL, progress = NULL, seed = 0, random_state = seed) {
  force(targets)
  fit_in_python("GIES", x, group, as.list(environment()))
}

#' Posterior probabilities for every edge in every group
#'
#' JESC samples each group's parent sets, given an order of the variables.
#'
#' @inheritParams joint_ges
#' @param order All columns, by name or number, causes first, or the path of a file that lists them. `NULL` takes an
#'   order from [joint_ges()], and the probabilities allow for the doubt about it.
#' @param prior `"learned"` learns sparsity and coupling from the data. `"poisson"` is the prior of the authors'
#'   program, and `"complexity"` that of their theory.
#' @param coupling `"auto"`, or the reward for an edge that groups share (the paper's c2).
#' @param support `"separate"` gives each group its own graph. `"common"` and `"identical"` give all groups one.
#' @param alpha The power of the likelihood, between 0 and 1.
#' @param gamma,nu0,c1 The priors' constants for coefficients, variances and the number of parents.
#' @param n_chains The number of chains.
#' @param n_sweeps A number of sweeps, or `"auto"` to run until the chains agree.
#' @param max_sweeps The bound on `n_sweeps = "auto"`. Reaching it gives a warning.
#' @param n_jobs The number of workers. It does not change the result.
#' @return A `pcalgjoint_fit` (see [joint_ges()]) of the median-probability graphs, which also holds the data frames
#'   `probabilities`, `differences`, `weight_intervals` and `diagnostics`, and `order`, `order_is_estimated`,
#'   `coupling` and `converged`.
#' @examplesIf has_python()
#' fit <- jesc(iris, "Species", order = names(iris)[1:4])
#' head(fit$probabilities)
#' @export
jesc <- function(x, group = NULL, order = NULL, prior = "learned", coupling = "auto", support = "separate",
                 alpha = 0.999, gamma = "auto", nu0 = 0.1, c1 = 2, max_parents = NULL, n_chains = 4,
                 n_sweeps = "auto", max_sweeps = 16384, missing = "error", n_jobs = NULL, time_limit = NULL,
                 progress = NULL, seed = 0, random_state = seed) {
  fit_in_python("JESC", x, group, as.list(environment()))
}

fit_in_python <- function(class, x, group, settings) {
  fit <- call_python("fit", class, data_for_python(x, group), settings_for_python(settings))
  dimnames(fit$variances) <- list(fit$nodes, fit$groups)
  if (!is.null(fit$group_sizes)) names(fit$group_sizes) <- fit$groups
  fit
}
