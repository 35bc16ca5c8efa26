// Chosen properties of every feature of a source.
MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
WITH feature ORDER BY feature.index
RETURN [name IN $properties | feature[name]] AS values
