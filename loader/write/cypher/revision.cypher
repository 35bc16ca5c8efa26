// Return enough of a source to tell any two of its states apart. The hash of these rows is its revision.
MATCH (source:Source {name: $source})-[:HAS_FEATURE]->(feature)
RETURN feature.index, feature.fingerprint, feature.strong, feature.surprise, feature.explanations, feature.density,
       feature.top_logits, feature.map_decoder, source.analysis_version, source.reanalysed
ORDER BY feature.index
