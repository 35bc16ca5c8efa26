// A pattern counts for a feature if it covers a third of its strong contexts. `score` is the mean surprise, in nats,
// times the logarithm of the number of features. A lone word is both a subtree and a sequence, and is listed once.
MATCH (feature)-[has:HAS_PATTERN]->(pattern) WHERE 3 * has.support >= feature.strong
WITH pattern, feature, has ORDER BY has.surprise DESC, feature.id
WITH pattern.text AS pattern, feature, min(pattern.kind) AS kind, collect(has)[0] AS has
WITH pattern, min(kind) AS kind, collect(has.reading)[0] AS reading, collect(feature.id) AS members,
     avg(1.0 * has.support / feature.strong) AS share, avg(has.surprise) AS surprise
WHERE size(members) > 1
RETURN pattern, kind, reading, size(members) AS features, round(share, 3) AS share,
       round(surprise * log(size(members)), 1) AS score, members
ORDER BY score DESC, pattern
