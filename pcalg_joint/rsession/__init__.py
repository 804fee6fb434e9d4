"""The embedded R session. Nothing else in the package imports rpy2."""
