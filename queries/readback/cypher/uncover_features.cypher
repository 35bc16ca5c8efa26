// Take features out of the firing sample. A part's rows count only for the features that it still lists.
MATCH (:Source {name: $source})-[:HAS_FIRING_SAMPLE]->(part)
WITH part, [index IN part.features WHERE NOT index IN $features] AS remaining
WHERE size(remaining) < size(part.features)
SET part.features = remaining
WITH part WHERE remaining = []
DETACH DELETE part
