# The value of this file is a function that loads its neighbours into one environment, under pcalg's.
# Both hosts use it: rpy2, and the R package pcalgjoint.
function(folder) {
  bridge <- new.env(parent = asNamespace("pcalg"))
  # Classes defined here must not name a package that R would then try to load.
  assign(".packageName", ".GlobalEnv", bridge)
  for (file in c("call.R", "graphs.R", "cache.R", "score.R", "search.R")) {
    sys.source(file.path(folder, file), bridge, keep.source = FALSE)
  }
  bridge
}
