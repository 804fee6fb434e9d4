#' Estimate one causal network per group
#'
#' jointGES: a greedy search finds the union of the groups' graphs, and each group's edges are then chosen from it. A
#' setting that is `NULL` takes its default, which is the first choice listed.
#'
#' @param x A data frame or matrix with a row per sample; a named list with a table per group; a SummarizedExperiment
#'   (also a DESeqDataSet or SingleCellExperiment), ExpressionSet, DGEList or EList; the path of a file, or of one per
#'   group; or the result of [read_data()].
#' @param group A label per row, or the name of the column that holds them, in `x` or its sample data. Labels named by
#'   sample are matched to the samples' names. `NULL` means one group, or the groups of a DGEList or a grouped tibble.
#' @param subject Likewise, the patient, donor or animal that each row comes from.
#' @param library_size Likewise, each row's total count over all genes. By default it comes from the object's size
#'   factors or library sizes, or is measured on `x`.
#' @param covariates What to adjust for, such as batch or age: names of columns, or a data frame with a row per sample.
#' @param top Keep only this many variables, those that vary most within groups. A screen's targets are kept too.
#' @param assay The assay of a Bioconductor object. By default its counts, or else its first.
#' @param penalty `"auto"`, `"bic"`, or the cost of an edge in log-likelihood units, like pcalg's `lambda`.
#' @param max_parents The most parents that a variable may have. By default a safe bound from the smallest group.
#' @param refine `TRUE` improves the search's result by reordering the variables, and `FALSE` stops where GES stops.
#' @param restarts The number of further, randomised rounds of reordering.
#' @param lasso `"informed"` lets the other groups weight each edge, `"cv"` cross-validates each group alone, and a
#'   number is a fixed penalty on standardised columns.
#' @param member Which DAG of the union's class the lasso starts from: `"canonical"` or `"sparsest"`.
#' @param knowledge The result of [knowledge()], or the path of a knowledge file.
#' @param engine `"auto"`, `"builtin"` or `"pcalg"`. The answer is the same.
#' @param missing `"estimate"` uses every observed value, `"error"` refuses gaps, and `"drop"` leaves their rows out.
#' @param factors `"auto"`, or how many hidden factors, such as batch or purity, to allow for.
#' @param counts `"auto"`, or whether the values are sequencing counts.
#' @param replicates `"auto"`, or whether to look for replicates that carry no label.
#' @param outliers `"auto"`, or whether to set aside and name broken samples and stray values.
#' @param rank_screen `"auto"`, or whether to leave out the pairs that only a few extreme values join.
#' @param revise `"auto"`, or whether to revise the union by what the groups share.
#' @param resamples `"auto"`, or how many resamples measure the doubt about the graph. 0 gives a single, quicker fit.
#' @param time_limit Seconds after which the fit stops with an error.
#' @param progress Whether to show a progress bar. By default one shows on a terminal.
#' @param seed,random_state Two names for the seed. R's own random numbers are neither used nor changed.
#' @param ... Any other setting of the Python estimator.
#' @return A list of class `pcalgjoint_fit`, which [saveRDS()] keeps whole:
#' * `edges`: a row per edge and group: `source`, `target`, `group`, `weight`, `directed`, `probability` and
#'   `direction_probability`. `directed` is `FALSE` where the data do not support a direction.
#' * `probabilities`: every candidate edge, kept or not. `weight_intervals`: each edge's weight in every group.
#' * `graph` and `graphs`: the union and each group's graph. See [as_igraph()].
#' * `conclusion` and `notes`: what was found, left out and allowed for, in sentences. `plan`: what ran.
#' * `n_factors`, `factors` (samples by factors) and `loadings` (variables by factors). Where there are any,
#'   `hidden_factors` describes them, and `factor_associations` sets them against the sample data.
#' * `counting_noise`, for counts: how much of each gene's variance is signal.
#' * `variances` (of the residuals, variables by groups) and `scales` (the standard deviations within groups).
#' * `nodes`, `left_out`, `groups`, `group_sizes` and their `worth` in independent rows; `method`, `penalty`, `engine`.
#' * `saved`: the bytes of [save_result()], from which Python goes on.
#' @seealso [compare_groups()], [write_results()], [total_effects()], [plot.pcalgjoint_fit()]
#' @references Wang, Segarra and Uhler (2020). High-dimensional joint estimation of multiple directed Gaussian
#'   graphical models. Electronic Journal of Statistics 14.
#' @examplesIf has_python()
#' fit <- joint_ges(iris[1:4], group = iris$Species)
#' fit
#' coef(fit, "setosa")
#' @export
joint_ges <- function(x, group = NULL, penalty = NULL, max_parents = NULL, refine = NULL, restarts = NULL,
                      lasso = NULL, member = NULL, knowledge = NULL, engine = NULL, missing = NULL, time_limit = NULL,
                      progress = NULL, seed = NULL, random_state = NULL, ..., subject = NULL, library_size = NULL,
                      covariates = NULL, top = NULL, assay = NULL, factors = NULL, counts = NULL, replicates = NULL,
                      outliers = NULL, rank_screen = NULL, revise = NULL, resamples = NULL) {
  fit_in_python("JointGES", x, given(...))
}

#' Estimate one causal network from perturbations
#'
#' For a CRISPR screen or a panel of drugs. The fit finds out what each condition does to its targets, and finds targets
#' that were not named.
#'
#' @inheritParams joint_ges
#' @param targets `"labels"` if each label names its target, as `TP53_2` does, or `"unknown"`. Or a named list that
#'   gives each condition's targets, by name or by column number, with `NULL` for a control; a data frame of `condition`
#'   and `target`; or the path of a targets file.
#' @param control The labels of the unperturbed conditions. `"NT"` also covers `NT_1`, `NT_2` and so on.
#' @param center `"auto"` weighs the conditions' means as the data deserve. `"condition"` and `"pooled"` (pcalg's
#'   choice) take every named target to be cut from its parents.
#' @return A `pcalgjoint_fit` (see [joint_ges()]) whose `edges` hold each edge once, under the first control. It also
#'   has the data frames `targets` (each one's kind of change, effect and probability), `conditions` and
#'   `held_out_check`, the shared `responses`, and the variables that each condition has `cut` from their parents.
#' @seealso [predict_shift()]
#' @examplesIf has_python()
#' set.seed(1)
#' guide <- rep(c("NT", "a_1"), each = 200)
#' a <- rnorm(400) - 2 * (guide == "a_1")
#' fit <- fit_gies(data.frame(a, b = a + rnorm(400)), guide, "labels", control = "NT")
#' fit$targets
#' @export
fit_gies <- function(x, group = NULL, targets = NULL, center = NULL, penalty = NULL, max_parents = NULL, refine = NULL,
                     restarts = NULL, knowledge = NULL, engine = NULL, missing = NULL, time_limit = NULL,
                     progress = NULL, seed = NULL, random_state = NULL, ..., control = NULL, subject = NULL,
                     library_size = NULL, covariates = NULL, top = NULL, assay = NULL, factors = NULL, counts = NULL,
                     replicates = NULL, outliers = NULL, rank_screen = NULL, revise = NULL, resamples = NULL) {
  fit_in_python("GIES", x, given(...))
}

#' Posterior probabilities for every edge in every group
#'
#' JESC samples each group's parent sets, given an order of the variables.
#'
#' @inheritParams joint_ges
#' @param order All columns, by name or number, causes first, or the path of a file that lists them. By default the
#'   order is estimated from the same data, and the probabilities allow for the doubt about it.
#' @param prior `"learned"` learns sparsity and coupling from the data. `"poisson"` is the prior of the authors'
#'   program, and `"complexity"` that of their theory.
#' @param coupling `"auto"`, or the reward for an edge that groups share (the paper's c2).
#' @param support `"separate"` gives each group its own graph. `"common"` and `"identical"` give all groups one.
#' @param alpha The power of the likelihood, between 0 and 1.
#' @param gamma,nu0,c1 The priors' constants for coefficients, variances and the number of parents.
#' @param n_chains The number of chains.
#' @param n_sweeps `"auto"` to run until the chains agree, or a number of sweeps.
#' @param max_sweeps The bound on `n_sweeps = "auto"`. Reaching it gives a warning.
#' @param n_jobs The number of workers. It does not change the result.
#' @return A `pcalgjoint_fit` (see [joint_ges()]) of the median-probability graphs, which also holds the data frames
#'   `differences` and `diagnostics`, and `order`, `order_is_estimated`, `coupling` and `converged`.
#' @seealso [posterior]
#' @examplesIf has_python()
#' fit <- jesc(iris, "Species", order = names(iris)[1:4])
#' head(fit$probabilities)
#' @export
jesc <- function(x, group = NULL, order = NULL, prior = NULL, coupling = NULL, support = NULL, alpha = NULL,
                 gamma = NULL, nu0 = NULL, c1 = NULL, max_parents = NULL, n_chains = NULL, n_sweeps = NULL,
                 max_sweeps = NULL, missing = NULL, n_jobs = NULL, time_limit = NULL, progress = NULL, seed = NULL,
                 random_state = NULL, ..., subject = NULL, library_size = NULL, covariates = NULL, top = NULL,
                 assay = NULL, factors = NULL, counts = NULL, replicates = NULL, outliers = NULL, rank_screen = NULL,
                 resamples = NULL) {
  fit_in_python("JESC", x, given(...))
}

#' Run one step of a fit
#'
#' `fit_union()` runs the search alone. `fit_groups()` skips it, and fits each group on the edges of a graph, such as
#' one from another cohort.
#'
#' @inheritParams joint_ges
#' @param union A graph, or a result whose union to take.
#' @param method `"joint_ges"` or `"fit_gies"`.
#' @param ... Arguments of that fit.
#' @return `fit_union()` gives a graph, and `fit_groups()` a fit.
#' @examplesIf has_python()
#' fit_groups(iris, "Species", fit_union(iris[1:50, 1:4]))
#' @export
fit_union <- function(x, group = NULL, method = c("joint_ges", "fit_gies"), ...) {
  job <- job_of(x, given(...))
  call_python("fit", estimators[[match.arg(method)]], data_for_python(job$data), job$settings, "union")
}

#' @rdname fit_union
#' @export
fit_groups <- function(x, group = NULL, union, method = c("joint_ges", "fit_gies"), ...) {
  arguments <- given(...)
  arguments$union <- NULL
  fit_in_python(estimators[[match.arg(method)]], x, arguments, graph_for_python(graph_of(union, NULL)))
}

estimators <- c(joint_ges = "JointGES", fit_gies = "GIES", jesc = "JESC")

fit_in_python <- function(class, x, arguments, union = NULL) {
  job <- job_of(x, arguments)
  with_data(call_python("fit", class, data_for_python(job$data), job$settings, union), job)
}
