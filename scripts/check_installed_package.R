# The last step of check_install.sh: the installed R package must give the command's edges from its own Python code.
library(pcalgjoint, lib.loc = "library")
reticulate::py_run_string("
import os, sys
sys.path[:] = [place for place in sys.path if not os.path.isdir(os.path.join(place, 'pcalg_joint'))]
")
fit <- joint_ges("wine.csv", "target")
stopifnot(startsWith(reticulate::import("pcalg_joint")$`__file__`, normalizePath("library")))
stopifnot(all.equal(fit$edges$weight, read.csv("without-r/edges.csv")$weight))
print(fit)
