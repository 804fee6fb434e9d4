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

  expect_same_fit(joint_ges(as.matrix(x), factor(halves, c("one", "unused", "two"))), expected)
  expect_same_fit(joint_ges(cbind(x, kind = halves), "kind"), expected)
  expect_same_fit(joint_ges(tables), expected)
  expect_same_fit(suppressWarnings(joint_ges(path, "kind")), expected)
  expect_same_fit(joint_ges(read_data(path, "kind")), expected)
  expect_same_fit(joint_ges(paths), expected)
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
  expect_same_fit(joint_ges(as.matrix(x), named), expected)
  expect_same_fit(joint_ges(x, shuffled["kind"]), expected)
  expect_same_fit(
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
  expect_same_fit(fit_gies(x, halves, list(one = NULL, two = "A")), expected)
  expect_same_fit(fit_gies(x, halves, list(one = integer(), two = 1)), expected)
  expect_same_fit(fit_gies(x, halves, data.frame(target = c(NA, "A"), condition = c("one", "two"))), expected)
  expect_error(fit_gies(x, halves, list(one = NULL, two = "a")), "nearest name is 'A'")
  expect_error(fit_gies(x, halves, list(one = NULL, two = 0)), "from 1 to 4")
  expect_error(fit_gies(x, halves, list(NULL, "A")), "must name each condition")
})

test_that("NA is missing in a column of any type, and in the groups", {
  x <- collider()
  for (column in list(x$A, as.integer(100 * x$A), x$A > 0)) {
    holed <- transform(x, A = replace(column, 5, NA))
    expect_error(joint_ges(holed, halves, missing = "error"), "'A' (1)", fixed = TRUE)
    expect_error(joint_ges(as.matrix(holed), halves, missing = "error"), "'A' (1)", fixed = TRUE)
    expect_equal(suppressWarnings(joint_ges(holed, halves))$group_sizes, c(one = 200, two = 200))
    expect_warning(fit <- joint_ges(holed, halves, missing = "drop"), "399 of 400")
    expect_equal(fit$group_sizes, c(one = 199, two = 200))
  }
  expect_error(joint_ges(x, replace(halves, 3, NA), missing = "error"), "row 3")
  expect_error(joint_ges(x, replace(rep(1:2, 200), 3, NaN), missing = "error"), "row 3")
})

test_that("bad data get a plain error that names the cause", {
  x <- collider()
  expect_error(joint_ges(transform(x, E = D), halves), "'D', 'E'", class = "pcalgjoint_error")
  expect_warning(joint_ges(transform(x, E = as.numeric(halves == "one")), halves), "'E'")
  expect_error(joint_ges(transform(x, id = paste0("s", 1:400)), halves), "'id'")
  expect_error(joint_ges(stats::setNames(x, c("A", "A", "C", "D")), halves), "Duplicate")
  expect_warning(joint_ges(x, c("lone", halves[-1])), "'lone'")
  expect_error(joint_ges(x, halves[-1]), "400 rows")
  expect_error(joint_ges(transform(x, y = letters[1:4])), "Column 'y' holds text")
  expect_error(joint_ges(x, counts = "yes"), "TRUE")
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
  expect_same_fit(joint_ges(adjust_covariates(cbind(shifted, batch), halves, "batch")), adjusted)
})

test_that("R holds no default, and its arguments are Python's", {
  parameters <- reticulate::py_eval(
    "lambda name: list(__import__('inspect').signature(getattr(__import__('pcalg_joint'), name)).parameters)"
  )
  twins <- list(
    JointGES = joint_ges, GIES = fit_gies, JESC = jesc, JointBIC = joint_score,
    InterventionalBIC = interventional_score, JESCScore = jesc_score
  )
  for (name in names(twins)) {
    in_r <- formals(twins[[name]])
    in_r <- in_r[setdiff(names(in_r), c("x", "...", "seed", data_roles))]
    expect_equal(setdiff(names(in_r), parameters(name)), character())
    expect_length(compact(in_r), 0)
  }
  expect_error(joint_ges(collider(), factros = 0), "nearest name is 'factors'")
  expect_error(compare_groups(collider(), halves, 0.1), "must be named")
})

test_that("each stage's switch reaches the plan", {
  asked <- list(
    factors = 1, counts = FALSE, missing = "drop", resamples = 0, replicates = FALSE, outliers = FALSE,
    rank_screen = TRUE, revise = FALSE
  )
  x <- cbind(collider(), matrix(rnorm(400 * 8), 400) + rnorm(400))
  rownames(x) <- paste0("s", 1:400)
  fit <- do.call(joint_ges, c(list(x, halves), asked))
  expect_equal(fit$plan[names(asked)], asked)
  expect_equal(dimnames(fit$factors), list(rownames(x), "factor 1"))
  expect_gt(min(abs(fit$loadings[5:12, ])), 0.5)
  expect_output(print(fit), "Hidden factors were taken out")
})

test_that("subjects and covariates may be columns or vectors", {
  x <- collider()
  twice <- rep(1:400, each = 2)
  doubled <- cbind(x[twice, ] + rnorm(3200, sd = 0.05), patient = twice, lane = c("a", "b", "c", "c"))
  fit <- joint_ges(doubled, halves[twice], subject = "patient", covariates = "lane")
  expect_lt(sum(fit$worth), 450)
  expect_same_fit(joint_ges(doubled[1:4], halves[twice], subject = twice, covariates = doubled$lane), fit)
})

test_that("top keeps the variables that vary most, and a screen's targets", {
  x <- collider()
  x$B <- x$B / 10
  for (form in list(list(x, halves), list(split(x, halves)), list(cbind(x, kind = halves), "kind"))) {
    expect_same_fit(do.call(joint_ges, c(form, top = 2)), joint_ges(x[c("C", "D")], halves))
  }
  other <- transform(x, B = 100 * B)
  expect_equal(logLik(joint_ges(x, halves, top = 2), other, halves), logLik(joint_ges(x[c("C", "D")], halves)))
  screen <- suppressWarnings(fit_gies(x, halves, list(one = NULL, two = "B"), top = 2))
  expect_equal(screen$nodes, c("B", "C", "D"))
})

test_that("sparse counts give the fit of dense ones", {
  skip_if_not_installed("Matrix")
  counts <- sequenced()
  expect_same_fit(joint_ges(Matrix::Matrix(counts, sparse = TRUE), halves, top = 4), joint_ges(counts, halves, top = 4))
})

test_that("integer64 is read as the number that it is", {
  skip_if_not_installed("bit64")
  x <- transform(collider(), A = round(5.1e9 + 1e9 * A))
  large <- transform(x, A = bit64::as.integer64(A))
  expect_same_fit(joint_ges(large, halves), joint_ges(x, halves))
  expect_equal(read_data(large)$x, x)
  ids <- bit64::as.integer64(c("9007199254740993", "9007199254740992"))
  expect_setequal(joint_ges(x, rep(ids, each = 200))$groups, as.character(ids))
})

test_that("a grouped tibble's groups are the groups, and never a variable", {
  skip_if_not_installed("dplyr")
  x <- collider()
  grouped <- dplyr::group_by(cbind(x, dose = rep(1:2, each = 200)), dose)
  expect_same_fit(joint_ges(grouped), joint_ges(x, grouped$dose))
  expect_same_fit(joint_ges(read_data(grouped)), joint_ges(x, grouped$dose))
  expect_same_fit(joint_ges(grouped, halves), joint_ges(x, halves))
})
