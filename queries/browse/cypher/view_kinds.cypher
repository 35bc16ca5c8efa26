// How a source's features divide by kind.
MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
RETURN feature.kind AS kind, count(*) AS features
