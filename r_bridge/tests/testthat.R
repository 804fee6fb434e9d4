library(testthat)
library(pcalgjoint)

test_check("pcalgjoint")
