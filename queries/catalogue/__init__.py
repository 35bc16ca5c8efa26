"""Ready-made questions. Each .cypher file here is one, and its header describes it."""
