skip_without_python()

saved <- function(table, ...) {
  path <- tempfile(fileext = ".csv")
  utils::write.csv(table, path, ...)
  path
}

typed <- function(...) {
  path <- tempfile(fileext = ".txt")
  writeLines(c(...), path)
  path
}

test_that("IDs in a file never become variables, and other numbers do", {
  x <- collider()
  sheet <- data.frame(kind = halves, age = 30 + 1:400 %% 41, patient = 1:400 %/% 2)
  read <- suppressWarnings(read_data(saved(cbind(sheet, x)), "kind"))
  expect_equal(read$x, cbind(sheet["age"], x))
  expect_match(toString(read$notes), "'patient'")
  expect_equal(read_data(saved(cbind(sheet, x)), "kind", exclude = c("age", "patient"))$x, x)
  expect_error(joint_ges(cbind(x, sheet["patient"]), halves), "'patient' hold row numbers or sample IDs")
  expect_error(joint_ges(cbind(x, n = 1:400), halves), "'n' hold row numbers")
  expect_error(read_data(1:3), "must be a table")
})

test_that("tables are read as their files would be", {
  x <- collider()
  ids <- paste0("s", 1:400)
  expect_equal(suppressWarnings(read_data(cbind(X = 1:400, id = ids, x, kind = halves), "kind"))$x, x)
  counts <- `colnames<-`(t(x), ids)
  sheet <- data.frame(kind = halves, row.names = ids)[400:1, , drop = FALSE]
  for (table in list(counts, as.data.frame(counts), t(counts))) {
    read <- read_data(table, "kind", samples = sheet)
    expect_equal(read$x, x)
    expect_identical(read$group, halves)
  }
})

test_that("missing labels and covariates arrive as NA", {
  labels <- replace(halves, 1:100, NA)
  path <- saved(cbind(collider(), kind = labels, sex = c(NA, "f", "m", "m")), quote = FALSE)
  expect_error(read_data(path, "kind"), "na_label")
  expect_identical(read_data(path, "kind", na_label = "group")$group, replace(halves, 1:100, "NA"))
  read <- read_data(path, "kind", na_label = "missing", covariates = "sex")
  expect_identical(read$group, labels)
  expect_identical(read$covariates$sex, rep(c(NA, "f", "m", "m"), 100))
  expect_error(joint_ges(read$x, read$group, missing = "error"), "label is missing in 100")
})

test_that("a sample sheet may hold its IDs as row names or as large numbers", {
  x <- collider()
  for (ids in list(paste0("s", 1:400), 1e11 + 1e5 * (1:400))) {
    names <- format(ids, scientific = FALSE, trim = TRUE, justify = "none")
    path <- saved(t(`rownames<-`(x, names)))
    for (sheet in list(data.frame(kind = halves, row.names = names), data.frame(ids, kind = halves))) {
      read <- read_data(path, "kind", samples = sheet[400:1, , drop = FALSE])
      expect_equal(read$x, x)
      expect_identical(read$group, halves)
    }
  }
})

test_that("variables, orders, targets and knowledge may be files", {
  x <- collider()
  expect_named(read_data(saved(x), variables = typed("gene", "D", "A"))$x, c("D", "A"))
  expect_named(read_data(saved(x), variables = "D")$x, "D")
  expect_equal(jesc(x, halves, order = typed("B", "A", "C", "D"))$order, c("B", "A", "C", "D"))
  expect_same_fit(
    fit_gies(x, halves, typed("condition;target", "one;", "two;A")), fit_gies(x, halves, list(one = NULL, two = "A"))
  )
  known <- joint_ges(x[c("A", "C", "D")], halves, knowledge = typed("rule,source,target", "required,A,C"))
  expect_equal(arcs_in(as.matrix(known$graph)), c("A C", "C D"))
})

test_that("the subjects, library sizes and sample data that were read reach the fit", {
  counts <- sequenced()
  table <- data.frame(kind = halves, patient = paste0("p", (1:400 + 1) %/% 2), lane = c("a", "b", "b", "a"), counts)
  read <- suppressWarnings(read_data(saved(table, row.names = FALSE), "kind", variables = c("A", "C", "D")))
  expect_identical(read$subject, table$patient)
  expect_gt(cor(read$library_size, attr(counts, "depth")), 0.95)
  expect_output(print(read), "400 samples and 3 variables")
  by_hand <- joint_ges(
    read$x, halves,
    subject = table$patient, library_size = read$library_size, covariates = table["lane"]
  )
  expect_same_fit(joint_ges(read, covariates = "lane"), by_hand)
  expect_true(by_hand$plan$counts)
})
