"""Searches over equivalence classes: by pcalg or built in."""
