"""Choosing each feature's patterns among the groups that Cypher has mined."""
