// The headline of each of these features.
MATCH (feature:Feature) WHERE feature.id IN $ids
RETURN feature.id AS id, feature.reading AS reading
