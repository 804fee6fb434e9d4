"""The Python half of the R package pcalgjoint, which calls it through reticulate."""
