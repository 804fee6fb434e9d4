"""Named graphs, equivalence classes and background knowledge."""
