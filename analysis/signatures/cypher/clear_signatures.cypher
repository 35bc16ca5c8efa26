MATCH (:Source {name: $source})-[:HAS_SIGNATURES]->(signatures:Signatures)
DETACH DELETE signatures
