MATCH (source:Source {name: $source})
MERGE (source)-[:HAS_SIGNATURES]->(signatures:Signatures {part: $part})
SET signatures.table = $table
