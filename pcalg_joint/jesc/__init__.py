"""The JESC posterior over parent sets (Lee and Cao), its sampler and its summaries."""
