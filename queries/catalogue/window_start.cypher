// Which features peak at the very start of their windows?
// There the model has read almost nothing, so such a feature may be about position rather than language.
// param within: integer = 2
// param source: string = null
MATCH (feature:Feature) WHERE $source IS NULL OR feature.source = $source
MATCH (feature)-[context:PEAKS_AT]->(peak) WHERE context.strong AND peak.i < $within
WITH feature, count(*) AS support WHERE 2 * support >= feature.strong
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
