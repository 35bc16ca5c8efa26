MATCH (source:Source)
CALL (source) {
  MATCH (source)-[:HAS_FEATURE]->(feature)
  RETURN count(feature) AS features, sum(feature.contexts) AS contexts
}
RETURN source.name AS source, features, contexts, COUNT { (source)-[:HAS_WINDOW]->() } AS windows,
       source.complete AS complete, source.parser AS parser, source.coverage AS coverage, source.inputs AS inputs
ORDER BY source
