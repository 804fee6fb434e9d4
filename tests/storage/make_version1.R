# Writes the R results in version1/. Run it in that folder after make_version1.py, with commit 8b2fd90's R package.
library(pcalgjoint)
data <- read.csv("data.csv")
screen <- read.csv("screen.csv")
saveRDS(joint_ges(data, "group"), "joint_ges.rds")
saveRDS(fit_gies(screen, "group", targets = list(control = NULL, knockout = "X2")), "gies.rds")
saveRDS(jesc(data, "group"), "jesc.rds")
saveRDS(stability_selection(data, "group", n_subsamples = 6), "stability.rds")
saveRDS(differential_edges(data, "group", n_subsamples = 6), "differences.rds")
