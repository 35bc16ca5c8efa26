MATCH (source:Source {name: $source})
UNWIND $features AS properties
CREATE (source)-[:HAS_FEATURE]->(feature:Feature)
SET feature = properties
