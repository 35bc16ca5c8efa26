MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
RETURN collect(feature.index) AS indexes
