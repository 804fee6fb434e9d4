"""Calls into R: embedded through rpy2, or the R process that hosts Python through reticulate."""
