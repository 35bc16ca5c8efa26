// All that tells one state of a source from another.
MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
RETURN feature.index, feature.fingerprint, feature.strong, feature.surprise, feature.explanations, feature.density,
       feature.top_logits, feature.map_decoder
ORDER BY feature.index
