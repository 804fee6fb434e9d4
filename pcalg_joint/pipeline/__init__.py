"""A fit from top to bottom: a Plan in, a Fit out. Start at run.py."""
