"""Questions about fitted networks: stability, differences between groups, and effects."""
