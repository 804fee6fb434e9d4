"""Selection under a prior on which groups share an edge, learnt from all of them."""
