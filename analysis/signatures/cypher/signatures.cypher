MATCH (:Source {name: $source})-[:HAS_SIGNATURES]->(signatures)
RETURN signatures.table AS table
ORDER BY signatures.part
