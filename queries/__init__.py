"""The Cypher engine: .cypher files, and the thin Python that runs them."""
