#' @keywords internal
#' @section Python:
#' The package carries its own Python code and needs only that code's dependencies. Left alone, reticulate fetches
#' them on first use. To use an environment of your own, set `RETICULATE_PYTHON` or call [reticulate::use_python()]
#' before the first fit.
#' @section Defaults:
#' A setting that is left at `NULL` takes the default of the Python package. Where a help page lists the choices, the
#' first is that default. `fit$plan` shows what ran.
"_PACKAGE"

# What is loaded on first use: the Python module, and the R code that it shares with the rpy2 engine.
loaded <- new.env(parent = emptyenv())

bundled <- function(...) system.file("python", ..., package = "pcalgjoint", mustWork = TRUE)

python_needs <- function() RcppTOML::parseTOML(bundled("pyproject.toml"))$project

.onLoad <- function(libname, pkgname) {
  needs <- python_needs()
  reticulate::py_require(needs$dependencies, python_version = needs$`requires-python`)
  # The project's set-up keeps its R library inside the Python environment.
  beside <- file.path(dirname(libname), "bin", "python")
  if (basename(libname) == "r-library" && file.exists(beside)) reticulate::use_python(beside, required = FALSE)
}

python_module <- function() {
  if (is.null(loaded$module)) {
    # Last on the path, so that a copy installed in the environment comes first.
    reticulate::import("sys", convert = FALSE)$path$append(bundled())
    module <- tryCatch(reticulate::import("pcalg_joint.rhost.calls"), error = explain_import)
    version <- reticulate::import("pcalg_joint")$`__version__`
    if (version != python_needs()$version) {
      fail("Python has pcalg-joint ", version, ", and this is pcalgjoint ", python_needs()$version, ". Update one.")
    }
    python_session()$attach(call_for_python)
    reg.finalizer(loaded, function(...) module$end_workers(), onexit = TRUE)
    loaded$module <- module
  }
  loaded$module
}

python_session <- function() reticulate::import("pcalg_joint.rsession.session")

explain_import <- function(condition) {
  cause <- conditionMessage(condition)
  config <- reticulate::py_config()
  # conda's compiled packages need conda's C++ library, and R has already loaded the system's older one.
  conda_library <- file.path(config$prefix, "lib", "libstdc++.so.6")
  remedy <- if (!inherits(condition, "python.builtin.ModuleNotFoundError") && file.exists(conda_library)) {
    paste0("Start R with: LD_PRELOAD=", conda_library)
  } else {
    paste("Run:", shQuote(config$python), "-m pip install", paste(shQuote(python_needs()$dependencies), collapse = " "))
  }
  fail("Python cannot load pcalg-joint's dependencies. ", remedy, "\n", cause)
}

shared_r_code <- function() {
  if (is.null(loaded$bridge)) {
    loader <- python_session()$LOADER
    loaded$bridge <- source(loader, local = new.env())$value(dirname(loader))
  }
  loaded$bridge
}

# Calls a function of pcalg_joint.rhost.calls, and raises its warnings and errors as R's own.
call_python <- function(name, ...) {
  outcome <- python_module()$call(name, ...)
  for (message in outcome$warnings) warning(message, call. = FALSE)
  if (!is.null(outcome$error)) fail(outcome$error)
  from_python(outcome$value)
}

known_name <- function(name, names, what) {
  name <- as_text(name)
  if (length(name) != 1 || !name %in% names) fail("`", what, "` must be one of: ", toString(names, 200), ".")
  match(name, names)
}

fail <- function(...) stop(errorCondition(paste0(...), class = "pcalgjoint_error"))

# Undoes what crossing from Python does to vectors, and rebuilds the tables and classes that rhost/tables.py marks.
from_python <- function(value) {
  if (length(dim(value)) == 1) {
    return(if (is.list(value)) as.character(unlist(replace(value, lengths(value) == 0, NA))) else as.vector(value))
  }
  if (!is.list(value)) {
    return(value)
  }
  value <- lapply(value, from_python)
  if (identical(names(value), c("values", "dimnames"))) {
    return(with_names(value$values, value$dimnames))
  }
  if (!identical(names(value), c("names", "fields", "classes"))) {
    return(value)
  }
  fields <- stats::setNames(as.list(value$fields), value$names)
  if (!is.null(fields[["cut"]]) && "pcalgjoint_fit" %in% value$classes) {
    fields$graphs <- lapply(fields$cut, without_edges_into, graph = fields$graph)
  }
  structure(if ("data.frame" %in% value$classes) list2DF(fields) else fields, class = value$classes)
}

with_names <- function(values, names) {
  if (length(names) == 1) stats::setNames(values, names[[1]]) else `dimnames<-`(values, names)
}

# Python's way into pcalg while R is the host, where rpy2 must never be loaded.
call_for_python <- function(source, arguments) {
  outcome <- shared_r_code()$guarded_call(source, from_python(as.list(arguments)))
  # As arrays, vectors of length one do not become scalars.
  rapply(outcome, as.array, c("logical", "integer", "numeric", "character"), how = "replace")
}

#' Whether Python and the packages that it needs can be loaded
#'
#' @return `TRUE` or `FALSE`. Where it is `FALSE`, any fit gives an error with the command that mends it.
#' @examples
#' if (interactive()) has_python()
#' @export
has_python <- function() !inherits(try(python_module(), silent = TRUE), "try-error")
