skip_without_python <- function() {
  if (!identical(Sys.getenv("CI"), "true")) testthat::skip_if_not(has_python(), "Python cannot be loaded")
}

# Two groups of 200 rows from A -> C <- B, C -> D.
collider <- function() {
  set.seed(1)
  x <- data.frame(A = rnorm(400), B = rnorm(400))
  x$C <- x$A + x$B + rnorm(400)
  x$D <- x$C + rnorm(400)
  x
}
halves <- rep(c("one", "two"), each = 200)
collider_arcs <- c("A C", "B C", "C D")

# The arcs of an adjacency matrix in which [i, j] means i -> j.
arcs_in <- function(adjacency, nodes = rownames(adjacency)) {
  at <- which(as.matrix(adjacency) != 0, arr.ind = TRUE)
  sort(paste(nodes[at[, 1]], nodes[at[, 2]]))
}

# What was estimated. Notes and saved bytes also tell in which form the data came.
expect_same_fit <- function(fit, expected) {
  parts <- c("edges", "graphs", "variances", "worth")
  testthat::expect_equal(fit[parts], expected[parts])
}

# Counts of the collider and of 16 unrelated genes, at depths that vary.
sequenced <- function() {
  levels <- cbind(as.matrix(collider()), matrix(rnorm(400 * 16), 400, dimnames = list(NULL, paste0("G", 1:16))) / 3)
  depth <- exp(rnorm(400, 4, 0.5))
  structure(array(rpois(length(levels), depth * exp(levels / 2)), dim(levels), dimnames(levels)), depth = depth)
}
