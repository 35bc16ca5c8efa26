"""Fetching and running spaCy: texts in, token columns out."""
