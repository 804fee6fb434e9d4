skip_without_python()

test_that("pcalg's searches run on our scores", {
  x <- collider()
  for (score in list(joint_score(x, halves), jesc_score(x, halves))) {
    expect_true(methods::is(score, "Score"))
    for (search in list(pcalg::ges, pcalg::gies, pcalg::simy)) {
      expect_equal(arcs_in(methods::as(search(score)$essgraph, "matrix"), names(x)), collider_arcs)
    }
    expect_lte(score$global.score(pcalg::gds(score)$repr), score$global.score(pcalg::simy(score)$repr) + 1e-8)
  }
})

test_that("the interventional score gives pcalg's own graph and coefficients", {
  data("gmInt", package = "pcalg", envir = environment())
  own <- methods::new("GaussL0penIntScore", gmInt$x, gmInt$targets, gmInt$target.index, lambda = 4, intercept = TRUE)
  targets <- stats::setNames(gmInt$targets, seq_along(gmInt$targets))
  ours <- pcalg::gies(interventional_score(gmInt$x, gmInt$target.index, targets, center = "pooled", penalty = 4))
  theirs <- pcalg::gies(own)
  expect_equal(ours$essgraph$.in.edges, theirs$essgraph$.in.edges)
  expect_equal(ours$repr$.params, theirs$repr$.params, ignore_attr = TRUE)
})

test_that("with several groups the coefficients are those of a regression with a mean per group", {
  x <- collider()
  x$C <- 1000 * x$C + 5000 * (halves == "one")
  weights <- pcalg::ges(joint_score(x, halves))$repr$weight.mat()
  expect_equal(weights[c("A", "B"), "C"], coef(lm(C ~ A + B + halves, x))[c("A", "B")])
})

test_that("local scores are sums of least-squares fits, and bad parents are refused", {
  x <- collider()
  score <- joint_score(x, halves, penalty = 7)
  by_group <- vapply(split(x, halves), function(part) -100 * log(mean(resid(lm(C ~ A + B, part))^2)), 0)
  expect_equal(score$local.score(3, c(2, 1)), sum(by_group) - 14)
  expect_error(score$local.score(3, 3), "own parent")
  expect_error(score$local.score(3, 9))
})
