# Runs one of pcalg's searches for Python. Returns the essential graph's in-edges, or NULL if the search cycles.
run_search <- function(targets, fetch_value, fetch_row, poll, settings) {
  nodes <- as.character(seq_len(settings$p))
  score <- python_score(nodes, targets, fetch_value, fetch_row, poll = function() allowInterrupts(poll()))
  # After an error pcalg never lets go of the closure, so empty its caches.
  caches <- environment(score$pp.dat$local.score)
  on.exit(rm(list = ls(caches), envir = caches))

  graph <- new("EssGraph", nodes = nodes, targets = score$getTargets(), score = score)
  search <- function(phases, iterate) {
    graph$caus.inf(
      settings$algorithm,
      phase = phases, iterate = iterate, fixedGaps = settings$gaps, adaptive = settings$adaptive
    )
  }
  phases <- unlist(settings$phases)
  # pcalg takes an interrupt for the end of a phase, and would return the partial graph.
  ended <- suspendInterrupts(
    if (settings$may_cycle) search_watching(graph, search, phases, settings) else search(phases, settings$iterate)
  )
  if (settings$algorithm != "GIES") {
    graph <- pcalg::dag2essgraph(new("GaussParDAG", nodes, graph$.in.edges), score$getTargets())
  }
  if (ended) graph_parts(graph)$in_edges
}

# GIES one phase at a time, to catch the cycles of a score that differs within a class. Returns whether it ended.
search_watching <- function(graph, search, phases, settings) {
  empty <- graph$.in.edges
  rounds <- utils::hashtab()
  done <- character()
  repeat {
    moved <- FALSE
    for (phase in phases) {
      before <- unname(graph$.in.edges)
      done <- c(done, phase)
      if (phase == "turning") {
        if (!turn_watching(graph)) return(FALSE)
      } else if (settings$adaptive == "none") {
        search(phase, FALSE)
      } else {
        # pcalg forgets the gaps that it has opened, so replay the phases, which are known to end.
        graph$.in.edges <- empty
        search(done, FALSE)
      }
      moved <- moved || !identical(before, unname(graph$.in.edges))
    }
    if (!moved || !settings$iterate) return(TRUE)
    if (seen_before(rounds, graph)) return(FALSE)
  }
}

# Adding or removing edges must end by itself. Turning them need not.
turn_watching <- function(graph) {
  steps <- utils::hashtab()
  while (graph$greedy.step("turning")) {
    if (seen_before(steps, graph)) return(FALSE)
  }
  TRUE
}

seen_before <- function(seen, graph) {
  key <- unname(graph$.in.edges)
  known <- utils::gethash(seen, key, FALSE)
  utils::sethash(seen, key, TRUE)
  known
}
