# Step 2 of jointGES in plain R. glmnet needs two predictors, so a lone parent is kept untested.
suppressMessages(library(glmnet))

kept_parents <- function(x, node, parents) {
  if (length(parents) < 2) {
    return(parents)
  }
  fit <- cv.glmnet(x[, parents], x[, node], intercept = FALSE, nfolds = 10)
  parents[coef(fit, s = "lambda.1se")[-1] != 0]
}

run <- function(x, group, settings) {
  set.seed(0)
  tables <- lapply(split.data.frame(x, group), scale, scale = FALSE)
  lapply(seq_len(ncol(x)), function(node) {
    unique(unlist(lapply(tables, kept_parents, node, as.integer(settings$parents[[node]]))))
  })
}
