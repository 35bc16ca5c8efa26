MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)-[:HAS_DECODER]->(decoder)
RETURN feature.index AS index, decoder.direction AS direction
ORDER BY index
