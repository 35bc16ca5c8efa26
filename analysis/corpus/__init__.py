"""A source's text and firings as arrays, and patterns matched on them."""
