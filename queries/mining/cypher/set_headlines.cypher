// Give some features their headlines. Only a syntactic feature's may have grammar in it, and only if that holds in a
// third of its strong contexts. There grammar gets a bonus.
UNWIND $indexes AS index
MATCH (feature:Feature {id: $source + '/' + index})
OPTIONAL CALL (feature) {
  MATCH (feature)-[has:HAS_PATTERN]->(pattern)
  WHERE NOT has.grammar OR (feature.kind = 'syntactic' AND 3 * has.support >= feature.strong)
  RETURN has, pattern
  ORDER BY has.surprise + CASE WHEN has.grammar THEN $bonus * abs(has.surprise) ELSE 0 END DESC, pattern.kind DESC, has.rank
  LIMIT 1
}
SET feature.pattern = pattern.text, feature.reading = has.reading, feature.support = has.support,
    feature.surprise = has.surprise
