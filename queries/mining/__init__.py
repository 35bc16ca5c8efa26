"""Finding, in Cypher, the subtrees and sequences that a feature's contexts share."""
