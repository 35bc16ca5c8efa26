// Replace the patterns of some features.
UNWIND $features AS row
MATCH (feature:Feature {id: $source + '/' + row.index})
CALL (feature) {
  MATCH (feature)-[old:HAS_PATTERN]->()
  DELETE old
}
UNWIND row.patterns AS found
MERGE (pattern:Pattern {text: found.text, kind: found.kind})
CREATE (feature)-[edge:HAS_PATTERN]->(pattern)
SET edge = found.edge
