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

test_that("the summary tells shared edges from private ones", {
  x <- collider()
  x$D[halves == "two"] <- rnorm(200)
  expect_equal(
    summary(joint_ges(x, halves)),
    data.frame(group = c("one", "two"), edges = 3:2, directed = 3:2, in_all_groups = c(2L, 2L), only_here = 1:0)
  )
})

test_that("the analyses find what was put in", {
  x <- collider()
  x$D <- x$D + (halves == "two") * x$C
  differences <- differential_edges(x, halves)
  expect_equal(with(differences, paste(source, target)[verdict == "differs"]), "C D")
  stable <- stability_selection(x, halves, n_subsamples = 10, multipliers = 1)
  expect_equal(stable$hubs$node[1], "C")
  expect_equal(stability_selection(x, halves, n_subsamples = 10, multipliers = 1, n_jobs = 2), stable)
  expect_equal(nrow(stability_selection(x, halves, n_subsamples = 2, penalty = 1e6)$graph$edges), 0)
  expect_equal(arcs_in(as.matrix(jesc(x, halves, order = names(x))$graphs$one)), collider_arcs)
})

test_that("results print, plot and survive saveRDS, with edges and without", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  x <- collider()
  results <- list(
    joint_ges(x, halves), joint_ges(x), joint_ges(x[1:2], halves), joint_ges(x, halves)$graph, jesc(x, halves),
    fit_gies(x, halves, list(one = NULL, two = "A")), differential_edges(x, halves),
    stability_selection(x, halves, n_subsamples = 4), stability_selection(x[1:2], halves, n_subsamples = 4)
  )
  for (result in results) {
    path <- tempfile()
    saveRDS(result, path)
    expect_identical(readRDS(path), result)
    expect_output(print(result))
    expect_silent(plot(result))
    expect_s3_class(as.data.frame(result), "data.frame")
  }
})

test_that("no name masks one of pcalg's", {
  expect_length(intersect(getNamespaceExports("pcalgjoint"), getNamespaceExports("pcalg")), 0)
})
