# A pcalg Score whose numbers come from Python. The data never reach R.
python_score_class <- setRefClass(
  "PythonScore",
  contains = "Score",
  # Not in pcalg's locked namespace, not among the user's variables, and in no package that R would try to load.
  where = list2env(list(.packageName = ".GlobalEnv"), parent = asNamespace("pcalg")),
  methods = list(
    local.score = function(vertex, parents, ...) {
      validate.vertex(vertex)
      validate.parents(parents)
      if (vertex %in% parents) stop("A vertex cannot be its own parent.")
      pp.dat$local.score(vertex, as.integer(parents))
    },
    local.fit = function(vertex, parents, ...) {
      validate.vertex(vertex)
      validate.parents(parents)
      pp.dat$local.fit(vertex, parents)
    }
  )
)

# The fetch functions are those of search/pcalg_score.py; a search on its own needs only the first.
python_score <- function(nodes, targets, fetch_value, fetch_row = NULL, fetch_fit = NULL, poll = function() NULL) {
  p <- length(nodes)
  single <- value_cache(fetch_value, poll)
  local_score <- if (is.null(fetch_row)) single else row_cache(fetch_row, single, poll, p)
  score <- python_score_class(nodes = as.character(nodes))
  score$decomp <- TRUE
  score$c.fcn <- "none"
  score$.pardag.class <- "GaussParDAG"
  # pcalg's C++ code calls these closures, not the methods.
  score$pp.dat <- list(
    targets = lapply(targets, as.integer),
    vertex.count = p,
    # The counts only feed a warning that the search may not end, which the cap on parents rules out.
    total.data.count = .Machine$integer.max,
    data.count = rep(.Machine$integer.max, p),
    local.score = local_score,
    global.score = function(edges) score$global.score.int(edges),
    local.fit = function(vertex, parents) as.vector(fetch_fit(as.integer(c(vertex, parents)))),
    global.fit = function(dag) score$global.fit(dag)
  )
  score
}
