# Usage: Rscript time.R SCRIPT FOLDER. Times SCRIPT's run() on the job in FOLDER; see peers.py.
arguments <- commandArgs(trailingOnly = TRUE)
in_folder <- function(name) file.path(arguments[2], name)
in_edges_of <- identity # a script may define its own, which is not timed
warm_up <- function(...) NULL # likewise
source(arguments[1])

job <- jsonlite::read_json(in_folder("job.json"))
group <- unlist(job$group)
values <- readBin(in_folder("x.bin"), "double", file.size(in_folder("x.bin")) / 8)
x <- matrix(values, nrow = length(group), byrow = TRUE)

invisible(warm_up(x, group, job$settings))
clocks <- if (job$cpu) c("user.self", "sys.self") else "elapsed"
seconds <- Inf
for (i in seq_len(job$repeats)) {
  seconds <- min(seconds, sum(system.time(result <- run(x, group, job$settings))[clocks]))
}
jsonlite::write_json(list(seconds = seconds, in_edges = unname(in_edges_of(result))), in_folder("result.json"))
