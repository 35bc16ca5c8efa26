"""Comparing the same word inside a construction and outside it. docs/grammar.md gives the method."""
