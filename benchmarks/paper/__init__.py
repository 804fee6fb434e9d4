"""The simulations of the jointGES paper, run again."""
