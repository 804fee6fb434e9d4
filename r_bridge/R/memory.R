# A fit remembers its data for as long as the session lasts. saveRDS() never writes them, since users share such files.
# The fit holds an empty pointer, which equals any other; the data are kept here under that pointer's address.
remembered <- new.env(parent = emptyenv())

forget <- function(handle) rm(list = rlang::obj_address(handle), envir = remembered)

with_data <- function(result, job) {
  handle <- unserialize(serialize(methods::new("externalptr"), NULL))
  assign(rlang::obj_address(handle), job$data, remembered)
  reg.finalizer(handle, forget)
  # The names of columns are kept for later sessions, and of other roles only that they were given.
  roles <- lapply(job$data[intersect(row_roles, names(job$data))], function(value) NA)
  is_kept <- function(role) !role %in% row_roles || names_columns(job$roles[[role]], role)
  kept <- Filter(is_kept, names(job$roles))
  roles[kept] <- job$roles[kept]
  attr(result, "data") <- list(handle = handle, roles = roles)
  if (!is.null(result[["model"]])) attr(result$model, "data") <- attr(result, "data")
  result
}

# The job for work that starts from a result: on the data that it remembers, or on `data` in the same roles.
job_from <- function(result, data, arguments) {
  if (!is.null(arguments[["top"]])) fail("A fit keeps its variables. To change `top`, start from the data.")
  memory <- attr(result, "data")
  if (is.null(data)) {
    known <- if (!is.null(memory)) remembered[[rlang::obj_address(memory$handle)]]
    if (is.null(known)) fail("A saved result does not hold its data. Give them as `data`, with their `group`.")
    job <- job_of(structure(known, class = "pcalgjoint_data"), arguments)
    job$roles <- c(job$roles, Filter(Negate(anyNA), memory$roles[setdiff(names(memory$roles), names(job$roles))]))
    return(job)
  }
  if (!inherits(data, "pcalgjoint_data")) {
    arguments <- c(arguments, Filter(Negate(anyNA), memory$roles[setdiff(names(memory$roles), names(arguments))]))
  }
  job <- job_of(data, arguments)
  lacking <- setdiff(names(memory$roles), c(names(job$data), "top", "assay", if (is_by_group(job$data$x)) "group"))
  if (length(lacking)) fail("The fit was made with `", lacking[1], "`, so give that with the data.")
  job
}

is_by_group <- function(x) is.list(x) && !is.object(x)
