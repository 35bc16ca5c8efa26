MATCH (:Source {name: $source})-[:HAS_TABLE]->()
RETURN 1 LIMIT 1
