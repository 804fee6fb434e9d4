skip_without_python()

test_that("every form of the data gives the same fit", {
  x <- collider()
  expected <- joint_ges(x, halves)
  expect_equal(arcs_in(as.matrix(expected$graph)), collider_arcs)
  path <- tempfile(fileext = ".csv")
  write.csv(cbind(x, kind = halves), path)
  tables <- split(x, halves)
  tables$two <- rev(tables$two)
  paths <- c(one = tempfile(fileext = ".csv"), two = tempfile(fileext = ".csv"))
  Map(write.csv, tables, paths, row.names = FALSE)

  expect_equal(joint_ges(as.matrix(x), factor(halves, c("one", "unused", "two"))), expected)
  expect_equal(joint_ges(cbind(x, kind = halves), "kind"), expected)
  expect_equal(joint_ges(tables), expected)
  expect_equal(suppressWarnings(joint_ges(path, "kind")), expected)
  expect_equal(joint_ges(read_data(path, "kind")), expected)
  expect_equal(joint_ges(paths), expected)
  expect_equal(joint_ges(x, halves, engine = "pcalg")$edges, expected$edges)
  expect_equal(joint_ges(unname(as.matrix(x)), halves)$nodes, c("1", "2", "3", "4"))
})

test_that("labels and covariates named by sample follow the row names", {
  x <- collider()
  rownames(x) <- paste0("s", 1:400)
  sheet <- data.frame(kind = halves, age = x$A + rnorm(400), row.names = rownames(x))
  shuffled <- sheet[sample(400), ]
  named <- stats::setNames(shuffled$kind, rownames(shuffled))
  expected <- joint_ges(x, halves)
  expect_equal(joint_ges(as.matrix(x), named), expected)
  expect_equal(joint_ges(x, shuffled["kind"]), expected)
  expect_equal(
    joint_ges(adjust_covariates(x, named, shuffled["age"])),
    joint_ges(adjust_covariates(x, halves, data.frame(age = sheet$age)))
  )
  expect_error(joint_ges(x, stats::setNames(halves, paste0("s", 2:401))), "'s1'")
})

test_that("numbers serve as labels and as an order", {
  expect_equal(joint_ges(collider(), rep(c(1e5, 0.5), each = 200))$groups, c("0.5", "100000"))
  expect_equal(jesc(collider(), halves, order = 4:1)$order, c("D", "C", "B", "A"))
})

test_that("whole doubles are taken for integers, and fractions are not", {
  expect_s3_class(joint_ges(collider(), halves, max_parents = 3, seed = 1), "pcalgjoint_fit")
  expect_error(joint_ges(collider(), halves, max_parents = 2.5), "max_parents", class = "pcalgjoint_error")
  expect_error(joint_ges(collider(), halves, seed = 2.5), "random_state", class = "pcalgjoint_error")
  expect_error(joint_ges(collider(), halves, refine = NA), "refine", class = "pcalgjoint_error")
})

test_that("targets may be bare strings, numbers, NULL or empty", {
  x <- collider()
  expected <- fit_gies(x, halves, list(one = character(), two = list("A")))
  expect_equal(fit_gies(x, halves, list(one = NULL, two = "A")), expected)
  expect_equal(fit_gies(x, halves, list(one = integer(), two = 1)), expected)
  expect_equal(fit_gies(x, halves, data.frame(target = c(NA, "A"), condition = c("one", "two"))), expected)
  expect_error(fit_gies(x, halves, list(one = NULL, two = "a")), "nearest name is 'A'")
  expect_error(fit_gies(x, halves, list(one = NULL, two = 0)), "from 1 to 4")
  expect_error(fit_gies(x, halves, list(NULL, "A")), "must name each condition")
})

test_that("NA is missing in a column of any type, and in the groups", {
  x <- collider()
  for (column in list(x$A, as.integer(100 * x$A), x$A > 0)) {
    holed <- transform(x, A = replace(column, 5, NA))
    expect_error(joint_ges(holed, halves), "'A' (1)", fixed = TRUE)
    expect_error(joint_ges(as.matrix(holed), halves), "'A' (1)", fixed = TRUE)
    expect_warning(fit <- joint_ges(holed, halves, missing = "drop"), "399 of 400")
    expect_equal(fit$group_sizes, c(one = 199, two = 200))
  }
  expect_error(joint_ges(x, replace(halves, 3, NA)), "row 3")
  expect_error(joint_ges(x, replace(rep(1:2, 200), 3, NaN)), "row 3")
})

test_that("bad data get a plain error that names the cause", {
  x <- collider()
  expect_error(joint_ges(transform(x, E = D), halves), "'D', 'E'", class = "pcalgjoint_error")
  expect_error(joint_ges(transform(x, E = as.numeric(halves == "one")), halves), "'E'")
  expect_error(joint_ges(transform(x, id = paste0("s", 1:400)), halves), "'id'")
  expect_error(joint_ges(stats::setNames(x, c("A", "A", "C", "D")), halves), "Duplicate")
  expect_error(joint_ges(x, c("lone", halves[-1])), "'lone'")
  expect_error(joint_ges(x, halves[-1]), "400 rows")
  expect_error(joint_ges(x$A, halves), "must be a data frame")
  expect_error(joint_ges(list(a = x, a = x)), "name of its own")
})

test_that("names are kept exactly", {
  x <- stats::setNames(collider(), c("p44/42", "NF-\u03baB", "NA", "1"))
  labels <- ifelse(halves == "one", "NA", ".class")
  fit <- joint_ges(x, labels)
  expect_identical(fit$nodes, names(x))
  expect_setequal(names(fit$graphs), labels)
  expect_setequal(fit$edges$source, names(x)[1:3])
  expect_identical(joint_score(x, labels)$getNodes(), names(x))
})

test_that("knowledge and covariates reach the fit", {
  x <- collider()
  chain <- x[c("A", "C", "D")]
  expect_false(any(joint_ges(chain, halves)$edges$directed))
  for (known in list(knowledge(required = c("A", "C")), knowledge(tiers = list("A", c("C", "D"))))) {
    expect_equal(arcs_in(as.matrix(joint_ges(chain, halves, knowledge = known)$graph)), c("A C", "C D"))
  }
  batch <- rep(c("early", "late"), 200)
  shifted <- x + 6 * (batch == "late")
  adjusted <- joint_ges(adjust_covariates(shifted, halves, data.frame(batch)))
  expect_equal(arcs_in(as.matrix(adjusted$graph)), collider_arcs)
  expect_equal(joint_ges(adjust_covariates(cbind(shifted, batch), halves, "batch")), adjusted)
})

test_that("the arguments and defaults are Python's", {
  signature <- reticulate::py_eval(paste(
    "lambda name: {key: p.default for key, p in",
    "__import__('inspect').signature(getattr(__import__('pcalg_joint'), name)).parameters.items()",
    "if p.default is not p.empty and key not in ('y', 'targets')}"
  ))
  twins <- list(
    JointGES = joint_ges, GIES = fit_gies, JESC = jesc, JointBIC = joint_score,
    InterventionalBIC = interventional_score, JESCScore = jesc_score,
    stability_selection = stability_selection, compare_groups = differential_edges
  )
  for (name in names(twins)) {
    in_python <- lapply(signature(name), unlist)
    in_r <- formals(twins[[name]])
    in_r <- in_r[setdiff(names(in_r), c("x", "group", "targets", "method", "...", "seed"))]
    expect_mapequal(lapply(in_r, eval, formals(twins[[name]])["seed"]), in_python)
  }
})
