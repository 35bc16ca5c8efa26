MATCH (:Source {name: $source})-[:HAS_FIRING_SAMPLE]->(part)
DETACH DELETE part
