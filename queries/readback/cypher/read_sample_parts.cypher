// The parts of the firing sample that cover any of these features, each with those that it covers.
MATCH (:Source {name: $source})-[:HAS_FIRING_SAMPLE]->(part)
WITH part, [index IN part.features WHERE index IN $features] AS features WHERE features <> []
RETURN features, part.table AS table ORDER BY features[0]
