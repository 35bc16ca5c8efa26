"""The .cypher files, the pattern notation, and the analyses built on them."""
