skip_without_python()

test_that("every conversion keeps the direction of the arcs", {
  fit <- joint_ges(collider(), halves)
  expect_equal(arcs_in(igraph::as_adjacency_matrix(as_igraph(fit, "two"), sparse = FALSE)), collider_arcs)
  expect_equal(arcs_in(methods::as(as_graphnel(fit), "matrix")), collider_arcs)
  expect_equal(arcs_in(methods::as(as_essgraph(fit), "matrix"), fit$nodes), collider_arcs)
  expect_equal(arcs_in(coef(fit, "one")), collider_arcs)
  expect_equal(pcalg::possDe(as_amat(fit), 1, type = "cpdag"), c(1, 3, 4))
  expect_error(as_igraph(fit, "three"), "one, two")
})

test_that("an undirected edge goes both ways", {
  fit <- joint_ges(collider()[c("C", "D")], halves)
  expect_equal(arcs_in(as.matrix(fit$graphs$one)), c("C D", "D C"))
  expect_equal(igraph::edge_attr(as_igraph(fit), "directed"), c(FALSE, FALSE))
})

test_that("conversions carry each group's weights and probabilities", {
  x <- collider()
  x$D[halves == "two"] <- -3 * x$C[halves == "two"] + rnorm(200)
  fit <- joint_ges(x, halves)
  own <- fit$edges[fit$edges$group == "one", names(fit$edges) != "group"]
  table <- igraph::as_data_frame(as_igraph(fit, "one"))
  expect_equal(table[order(table$from), names(own)[-(1:2)]], own[order(own$source), -(1:2)], ignore_attr = TRUE)
  expect_equal(methods::as(as_graphnel(fit, "one"), "matrix"), coef(fit, "one"))
  union <- graph::edgeData(as_graphnel(fit), "C", "D")[[1]]
  expect_equal(union[c("weight", "weight_one")], list(weight = -3, weight_one = 1), tolerance = 0.1)
  expect_gt(union$probability, 0.9)
})

test_that("pcalg gets an equivalence class where the fit doubts an arrow", {
  fit <- joint_ges(collider(), halves)
  fit$graph$edges$directed <- fit$graph$edges$source != "C"
  expect_false(pcalg::isValidGraph(as_amat(fit, arrows = "supported"), "cpdag"))
  expect_true(pcalg::isValidGraph(as_amat(fit), "cpdag"))
  expect_equal(c(pcalg::ida(1, 4, cov(collider()), as_graphnel(fit))), 1, tolerance = 0.2)
  real <- joint_ges(mtcars, replicates = FALSE)
  expect_true(pcalg::isValidGraph(as_amat(real), "cpdag"))
  expect_equal(as_amat(real) | t(as_amat(real)), as.matrix(real$graph) | t(as.matrix(real$graph)))
})

test_that("summaries count edges, and claim nothing of columns that they lack", {
  x <- collider()
  x$D[halves == "two"] <- rnorm(200)
  fit <- joint_ges(x, halves)
  expect_equal(
    summary(fit), data.frame(group = c("one", "two"), samples = 200, edges = 3:2, directed = 3:2, confident = 3:2)
  )
  expect_true(with(tidy(fit), all(low < weight & weight < high)))
  differences <- differential_edges(fit)
  expect_equal(summary(differences)$edges[1], 1)
  expect_equal(summary(differences[c("source", "q_value")]), summary(tidy(differences)[c("source", "q_value")]))
})

test_that("a picture shows sign and confidence, and says what it leaves out", {
  x <- transform(collider(), B = -B)
  fit <- joint_ges(x, halves)
  style <- styled(transform(fit$edges, probability = c(0.95, 0.7, 0.3)), fit$scales)
  expect_equal(style$colour == sign_colours[["negative"]], style$source == "B")
  expect_equal(style$dashes, rep(1:3, 2))
  words_in <- function(...) {
    path <- tempfile()
    grDevices::pdf(path, compress = FALSE, useKerning = FALSE)
    plot(fit, ...)
    grDevices::dev.off()
    grep("shown", readLines(path, warn = FALSE), value = TRUE, useBytes = TRUE)
  }
  expect_match(words_in(max_nodes = 3), "3 of 4 variables are shown")
  expect_match(words_in(around = "D"), "2 of 4 variables are shown. Grey ones")
  expect_length(words_in(), 0)
})

test_that("the analyses find what was put in", {
  x <- collider()
  x$D <- x$D + (halves == "two") * x$C
  differences <- differential_edges(x, halves)
  expect_equal(with(differences, paste(source, target)[verdict == "differs"]), "C D")
  stable <- stability_selection(x, halves, n_subsamples = 10, multipliers = 1)
  expect_equal(stable$hubs$node[1], "C")
  expect_equal(nrow(stability_selection(x, halves, n_subsamples = 2, penalty = 1e6)$graph$edges), 0)
  expect_equal(arcs_in(as.matrix(jesc(x, halves, order = names(x))$graphs$one)), collider_arcs)
})

test_that("results print, plot and survive saveRDS, with edges and without", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  x <- collider()
  results <- list(
    joint_ges(x, halves), joint_ges(x), joint_ges(x[1:2], halves), joint_ges(x, halves)$graph, jesc(x, halves),
    fit_gies(x, halves, list(one = NULL, two = "A")), differential_edges(x, halves), compare_groups(x, halves),
    stability_selection(x, halves, n_subsamples = 4), stability_selection(x[1:2], halves, n_subsamples = 4)
  )
  for (result in results) {
    path <- tempfile()
    saveRDS(result, path)
    expect_identical(readRDS(path), result)
    expect_output(print(result))
    expect_silent(plot(result))
    expect_s3_class(as.data.frame(result), "data.frame")
    expect_s3_class(tidy(result), "data.frame")
  }
})

test_that("no name masks one of pcalg's or of base R's", {
  taken <- unlist(lapply(c("pcalg", "base", "stats", "utils", "graphics"), getNamespaceExports))
  expect_length(intersect(getNamespaceExports("pcalgjoint"), taken), 0)
})

test_that("citation() names the papers", {
  expect_match(toString(format(utils::citation("pcalgjoint"), "text")), "Segarra.*Cao.*Hauser.*Kalisch")
})
