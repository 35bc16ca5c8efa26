"""Running or reaching Neo4j: the managed server, the schema and its version, and guarded reads."""
