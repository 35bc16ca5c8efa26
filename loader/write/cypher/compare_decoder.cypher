// Find the features that do not have these directions yet. `differs` is true if one has another direction.
UNWIND $directions AS row
MATCH (feature:Feature {id: $source + '/' + row[0]})
OPTIONAL MATCH (feature)-[:HAS_DECODER]->(decoder)
WITH feature, decoder WHERE decoder IS NULL OR decoder.direction <> row[1]
RETURN feature.index AS index, decoder IS NOT NULL AS differs
