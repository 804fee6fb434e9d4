# Results that other sessions stored: those of version 0.1.0, and today's in fit.rds.
library(testthat)
library(pcalgjoint)
version1 <- file.path(Sys.getenv("PROJECT"), "tests/storage/version1")
pdf(NULL)

test_that("results of version 0.1.0 open whole", {
  for (name in c("joint_ges", "gies", "jesc", "stability", "differences")) {
    result <- readRDS(file.path(version1, paste0(name, ".rds")))
    expect_output(print(result), "edges|X2")
    expect_gt(nrow(summary(result)), 0)
    expect_silent(plot(result))
    write_results(result, name, report = name == "differences")
    write_report(result, paste0(name, ".html"))
    main <- switch(name, stability = "frequencies.csv", differences = "differences.csv", "edges.csv")
    expect_equal(read_edges(file.path(name, main)), as.data.frame(result))
    if (name != "differences") {
      arcs <- sum(as.matrix(result$graph))
      expect_equal(igraph::ecount(as_igraph(result)), arcs)
      expect_equal(graph::numEdges(as_graphnel(result)), arcs)
      expect_equal(t(as_amat(result)) == 1, as.matrix(result$graph))
      expect_equal(sum(lengths(as_essgraph(result)$.in.edges)), arcs)
      expect_equal(load_result(name)$graph, result$graph)
    }
  }
  fit <- readRDS(file.path(version1, "joint_ges.rds"))
  expect_setequal(igraph::E(as_igraph(fit, "a"))$weight, fit$edges$weight[fit$edges$group == "a"])
  expect_equal(load_result(file.path(version1, "folders/joint"))$edges, fit$edges)
  expect_s3_class(load_result(file.path(version1, "joint_ges_union.pickle.gz")), "pcalgjoint_graph")
  expect_error(total_effects(fit, file.path(version1, "data.csv"), "group", "X0"), "Fit the data again")
})

test_that("a fit goes on in a new session", {
  before <- readRDS("fit.rds")
  expect_equal(total_effects(before$fit, iris, source = "Petal.Length"), before$effects)
  write_report(before$fit, "fit.html")
  save_result(before$fit, "fit.pcalgjoint")
})
