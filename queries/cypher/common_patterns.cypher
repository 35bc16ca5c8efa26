MATCH (feature:Feature) WHERE feature.id IN $ids
// include shared_patterns
