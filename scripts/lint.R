# Lints all R code, with the settings in .lintr.
# The R files inside the Python package see each other, so the linter must too.
attach(source("pcalg_joint/rsession/r/load.R")$value("pcalg_joint/rsession/r"))
folders <- c("benchmarks", "pcalg_joint", "r_bridge/R", "r_bridge/tests", "scripts", "vignettes")
files <- list.files(folders, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
lints <- Filter(length, lapply(files, lintr::lint))
invisible(lapply(lints, print))
quit(status = length(lints) > 0)
