MATCH (:Source {name: $name})-[:HAS_FEATURE]->(feature)
WITH feature ORDER BY feature.index
// include rule_columns
