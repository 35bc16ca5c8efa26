MATCH (:Source {name: $source})-[:HAS_TABLE]->(part)
DETACH DELETE part
