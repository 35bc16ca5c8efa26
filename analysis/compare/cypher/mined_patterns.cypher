// The patterns that were mined from these features and cover a third of their strong contexts, as lists by feature.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[has:HAS_PATTERN]->(pattern) WHERE 3 * has.support >= feature.strong
RETURN id AS feature, collect(pattern.text) AS pattern, collect(pattern.kind) AS kind, collect(has.reading) AS reading,
       collect(has.surprise) AS surprise
