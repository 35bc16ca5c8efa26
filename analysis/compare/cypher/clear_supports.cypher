MATCH (:Source {name: $source})-[:HAS_SUPPORTS]->(supports:Supports)
DETACH DELETE supports
