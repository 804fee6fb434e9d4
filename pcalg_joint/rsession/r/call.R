# Calls a function for Python. Errors and warnings go back as data, since neither host passes them on whole.
guarded_call <- function(source, arguments) {
  warnings <- character()
  collect <- function(condition) {
    warnings <<- union(warnings, conditionMessage(condition))
    invokeRestart("muffleWarning")
  }
  callee <- eval(str2lang(source), new.env(parent = environment(guarded_call)))
  outcome <- tryCatch(
    list(value = withCallingHandlers(do.call(callee, arguments, quote = TRUE), warning = collect)),
    error = function(condition) list(error = conditionMessage(condition)),
    interrupt = function(condition) list(interrupted = TRUE)
  )
  c(outcome, list(warnings = warnings))
}

# One of the Python functions behind rpy2's dispatcher, which returns an environment after an exception.
python_function <- function(dispatch, position) {
  force(dispatch)
  force(position)
  function(...) {
    value <- dispatch(position, ...)
    if (is.environment(value)) stop("a Python function failed")
    value
  }
}
