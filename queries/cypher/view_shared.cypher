// The patterns that most of these features have.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[has:HAS_PATTERN]->()
WITH has.reading AS reading, count(DISTINCT feature) AS features WHERE features > 1
RETURN reading, features
ORDER BY features DESC, reading LIMIT 3
