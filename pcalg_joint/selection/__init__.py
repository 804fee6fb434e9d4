"""Step 2: choosing each group's edges from the union, by the paper's lasso or under a learnt prior."""
