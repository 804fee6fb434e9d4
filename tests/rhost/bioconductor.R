# SummarizedExperiment comes first, since it loads the libcrypto that conda's Arrow cannot use.
suppressPackageStartupMessages(library(SummarizedExperiment))
library(testthat)
library(pcalgjoint)
source(file.path(Sys.getenv("PROJECT"), "r_bridge/tests/testthat/helper.R"))

counts <- sequenced()
rownames(counts) <- paste0("s", 1:400)
sheet <- data.frame(
  kind = factor(halves), donor = paste0("d", (1:400 + 1) %/% 2), lane = c("a", "b", "b", "a"),
  row.names = rownames(counts)
)
genes <- t(counts)
attr(genes, "depth") <- NULL
fitted <- function(x, ...) joint_ges(x, "kind", subject = "donor", covariates = "lane", resamples = 0, ...)
expected <- fitted(cbind(sheet, counts))
experiment <- SummarizedExperiment(list(logs = log(genes + 1), counts = genes), colData = sheet)

test_that("every container gives the fit of its table", {
  expect_true(expected$plan$counts)
  cells <- SingleCellExperiment::SingleCellExperiment(
    list(counts = Matrix::Matrix(genes, sparse = TRUE)),
    colData = DataFrame(sheet, nested = I(DataFrame(a = 1:400)))
  )
  containers <- list(
    experiment, cells, DESeq2::DESeqDataSetFromMatrix(genes, sheet, ~kind),
    SummarizedExperiment(list(DelayedArray::DelayedArray(genes)), colData = sheet),
    Biobase::ExpressionSet(genes, Biobase::AnnotatedDataFrame(sheet))
  )
  for (container in containers) expect_same_fit(fitted(container), expected)
  read <- read_data(cells, "kind", top = 4, subject = "donor", covariates = "lane")
  expect_same_fit(fitted(cells, top = 4), joint_ges(read, resamples = 0))
  expect_same_fit(fitted(experiment, assay = "logs"), fitted(cbind(sheet, log(counts + 1))))
  voomed <- limma::voom(edgeR::DGEList(genes, samples = sheet))
  expect_same_fit(fitted(voomed), fitted(cbind(sheet, t(voomed$E))))
  expect_error(fitted(experiment, assay = "tpm"), "logs, counts")
  expect_error(joint_ges(experiment, "knid"), "'kind'")
})

test_that("a few genes keep the depths of all", {
  listed <- edgeR::DGEList(genes, group = sheet$kind)[1:4, ]
  expect_same_fit(joint_ges(listed), joint_ges(counts[, 1:4], halves, library_size = rowSums(counts)))
  experiment$sizeFactor <- attr(counts, "depth") / 60
  expect_equal(arcs_in(coef(joint_ges(experiment[1:4, ], "kind"), "one")), collider_arcs)
})

test_that("files load, with their warnings and errors", {
  write.csv(cbind(sheet["kind"], run_id = paste0("r", 1:400), collider()), "table.csv")
  expect_warning(fit <- joint_ges("table.csv", "kind"), "run_id")
  expect_same_fit(fit, joint_ges(collider(), halves))
  expect_error(read_data("absent.csv"), "no such file", class = "pcalgjoint_error")
})
