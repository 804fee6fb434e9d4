"""The doubt about the graph itself: DAGs drawn from resampled rows, and the vote among them."""
