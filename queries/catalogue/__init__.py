"""Ready-made questions, each a .cypher file here, and named constructions, each a file in `constructions/`."""
