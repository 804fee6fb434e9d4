# pcalg asks for the same local scores again and again, and a round trip to Python costs as much as thirty
# answers from here. Each function below returns a local.score(vertex, parents), and calls poll() now and then.
# The fetch functions take c(vertex, parents).

calls_per_poll <- 4096L
most_cached_values <- 2^20
most_cached_doubles <- 2^25

# Remembers single scores.
value_cache <- function(fetch_value, poll) {
  values <- utils::hashtab()
  countdown <- calls_per_poll
  function(vertex, parents) {
    if ((countdown <<- countdown - 1L) == 0L) {
      countdown <<- calls_per_poll
      if (utils::numhash(values) > most_cached_values) utils::clrhash(values)
      poll()
    }
    key <- as.integer(c(vertex, parents))
    value <- utils::gethash(values, key)
    if (is.null(value)) utils::sethash(values, key, fetch_value(key)) else value
  }
}

# Remembers rows. pcalg asks for (vertex, base) and then for (vertex, base + u) for every u, so the second
# question fetches the answers for all u. Whatever is in no row goes to single().
#
# Keys are exact sums. A vertex's "members" are the variables in the bases of its rows, and each has a bit of its
# own above `unit`. Any other variable u counts p + u. So the sum over the parents is a base's key plus a number in
# (p, 2p] exactly when the parents are that base and one non-member.
row_cache <- function(fetch_row, single, poll, p) {
  unit <- 2^ceiling(log2(2 * p^2 + 1))
  most_members <- 52 - log2(unit)
  code <- p + as.numeric(seq_len(p))
  no_rows <- list(members = integer(), keys = numeric(), rows = list())
  stored <- rep(list(no_rows), p)
  stored_doubles <- 0
  countdown <- calls_per_poll

  # The vertex in hand, the last row used (with its key plus p), and the last question.
  current <- 1L
  members <- integer()
  keys <- numeric()
  rows <- list()
  row <- NULL
  offset <- Inf
  previous <- integer()

  take <- function(state) {
    code[members] <<- p + members
    members <<- state$members
    code[members] <<- unit * 2^(seq_along(members) - 1)
    keys <<- state$keys
    rows <<- state$rows
    offset <<- Inf
  }

  add_row <- function(base) {
    if (stored_doubles > most_cached_doubles) {
      stored <<- rep(list(no_rows), p)
      stored_doubles <<- 0
    }
    state <- stored[[current]]
    if (sum(code[base] < unit) + length(members) > most_members) state <- no_rows
    state$members <- c(state$members, base[!base %in% state$members])
    state$keys <- c(state$keys, unit * sum(2^(match(base, state$members) - 1)))
    state$rows <- c(state$rows, list(as.vector(fetch_row(as.integer(c(current, base))))))
    stored_doubles <<- stored_doubles + p
    stored[[current]] <<- state
    take(state)
  }

  missed <- function(parents, base) {
    added <- if (length(parents) == length(base) + 1L) parents[!parents %in% base]
    if (length(added) != 1L || code[added] >= unit || length(base) > most_members || current %in% base) {
      return(single(current, parents))
    }
    add_row(base)
    rows[[length(rows)]][added]
  }

  function(vertex, parents) {
    if ((countdown <<- countdown - 1L) == 0L) {
      countdown <<- calls_per_poll
      poll()
    }
    if (vertex != current) {
      current <<- vertex
      take(stored[[vertex]])
    }
    base <- previous
    previous <<- parents
    key <- sum(code[parents])
    u <- key - offset
    if (u > 0 && u <= p) {
      return(row[u])
    }
    base_key <- floor(key / unit) * unit
    u <- key - base_key - p
    found <- if (u <= p) match(base_key, keys, 0L) else 0L
    if (found == 0L) {
      return(missed(parents, base))
    }
    row <<- rows[[found]]
    offset <<- base_key + p
    # A row holds the score of its base at the vertex's own place.
    row[if (u > 0) u else vertex]
  }
}

# R compiles by itself only the functions that it finds a loop in, and these are called from pcalg's loops.
value_cache <- compiler::cmpfun(value_cache, options = list(optimize = 3))
row_cache <- compiler::cmpfun(row_cache, options = list(optimize = 3))
