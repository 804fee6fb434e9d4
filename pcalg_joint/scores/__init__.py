"""Decomposable Gaussian scores, all on one compiled kernel."""
