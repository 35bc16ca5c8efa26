MATCH (:Source {name: $source})-[:HAS_SUPPORTS]->()
RETURN 1 LIMIT 1
