# The value of this file is a function that loads its neighbours into one environment, under pcalg's.
# Both hosts use it: rpy2, and the R package pcalgjoint.
function(folder) {
  bridge <- new.env(parent = asNamespace("pcalg"))
  for (file in c("call.R", "graphs.R", "cache.R", "score.R", "search.R")) {
    eval(parse(file.path(folder, file), keep.source = FALSE), bridge)
  }
  bridge
}
