# Usage: Rscript package_feature.R CLOCK CALL... in a folder that timing_table.py has filled.
# Prints the seconds of each call of the R package, once warm.
library(pcalgjoint)
arguments <- commandArgs(trailingOnly = TRUE)
clock <- if (arguments[1] == "process_time") function() sum(proc.time()[1:2]) else function() as.numeric(Sys.time())

scope_of <- function(folder) {
  table <- utils::read.csv(file.path(folder, "data.csv"))
  pairs <- utils::read.csv(file.path(folder, "targets.csv"), colClasses = "character")
  scope <- list(X = table[names(table) != "group"], y = table$group)
  scope$targets <- lapply(split(pairs$target, pairs$condition), setdiff, "")
  scope
}

seconds_of <- function(call, scope) {
  start <- clock()
  suppressMessages(suppressWarnings(eval(str2lang(call), scope)))
  clock() - start
}

warm_up <- scope_of("../warm-up")
scope <- scope_of(".")
for (call in arguments[-1]) {
  seconds_of(call, warm_up)
  seconds <- seconds_of(call, scope)
  if (seconds < 0.3) seconds <- min(seconds, replicate(3, seconds_of(call, scope)))
  cat(seconds, "\n")
}
