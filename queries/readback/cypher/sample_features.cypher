MATCH (:Source {name: $source})-[:HAS_FIRING_SAMPLE]->(part)
RETURN part.features AS features
