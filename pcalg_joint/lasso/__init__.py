"""Step 2: each group's own edges, chosen among those of the union."""
