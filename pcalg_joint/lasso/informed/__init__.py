"""Step 2 informed by the other groups: which of them holds each edge, and with what probability."""
