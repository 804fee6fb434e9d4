"""Speed and accuracy benchmarks. Run one with ``python -m benchmarks.<name>``."""
