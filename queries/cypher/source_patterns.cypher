MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
// include shared_patterns
