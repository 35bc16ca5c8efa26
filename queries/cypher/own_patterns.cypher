// What tells features apart: each one's best patterns among those that at most a third of them have.
MATCH (feature:Feature) WHERE feature.id IN $ids
MATCH (feature)-[has:HAS_PATTERN]->(pattern)
WITH has.reading AS reading, feature, max(has.surprise) AS surprise
WITH reading, collect([feature, surprise]) AS holders
UNWIND holders AS holder
WITH holder[0] AS feature, reading, size(holders) = 1 OR 3 * size(holders) <= size($ids) AS rare
ORDER BY holder[1] DESC, reading
WITH feature, collect(CASE WHEN rare THEN reading END)[..3] AS own ORDER BY feature.source, feature.index
RETURN feature.id AS feature, feature.reading AS reading, own
