"""Experiments on a feature's own contexts: edit them, parse them again, and see how much activation is kept."""
