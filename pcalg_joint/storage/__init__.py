"""Results on disk: saving them, opening them, and writing files whole."""
