# Processor time of a fit through R, beside the same fit by Python alone in the same process.
# Run it with: scripts/with_r.sh Rscript benchmarks/from_r.R
library(pcalgjoint)
stopifnot(has_python())
python <- reticulate::py_run_string("
from pcalg_joint import GIES, JointGES
from pcalg_joint.simulate import simulate_groups
from benchmarks.workloads.screens import screen

def cohort(p, n):
    return simulate_groups(p, [n, n], random_state=0), JointGES()

def perturbed():
    return screen(0), GIES('labels', control='NT')
", convert = FALSE)

seconds <- function(work, times) min(replicate(times, sum(system.time(work())[c("user.self", "sys.self")])))

timed <- function(name, design, fit, times) {
  data <- design[[0]]
  x <- reticulate::py_to_r(data$X)
  group <- as.character(reticulate::py_to_r(reticulate::import_builtins(convert = FALSE)$list(data$y)))
  in_r <- seconds(function() fit(x, group), times)
  in_python <- seconds(function() design[[1]]$fit(data$X, data$y), times)
  cat(sprintf("%-8s %6d x %4d   Python %6.2f s   R %6.2f s\n", name, nrow(x), ncol(x), in_python, in_r))
}

timed("small", python$cohort(20L, 100L), joint_ges, 5)
timed("large", python$cohort(1000L, 500L), joint_ges, 2)
timed("screen", python$perturbed(), function(x, group) fit_gies(x, group, "labels", control = "NT"), 2)
