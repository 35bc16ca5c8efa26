"""The two-dimensional maps of a source's features."""
