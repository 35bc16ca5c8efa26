// The patterns that a feature shares with each of some others, and those that it does not.
MATCH (this:Feature {id: $feature})
WITH COLLECT { MATCH (this)-[has:HAS_PATTERN]->(p) WITH p.text AS text, max(has.surprise) AS surprise RETURN text ORDER BY surprise DESC, text } AS ours
UNWIND $others AS id
MATCH (other:Feature {id: id})
WITH other, ours, COLLECT { MATCH (other)-[has:HAS_PATTERN]->(p) WITH p.text AS text, max(has.surprise) AS surprise RETURN text ORDER BY surprise DESC, text } AS theirs
RETURN other.id AS feature, other.reading AS reading, [text IN ours WHERE text IN theirs] AS shared,
       [text IN ours WHERE NOT text IN theirs] AS only_this, [text IN theirs WHERE NOT text IN ours] AS only_other
