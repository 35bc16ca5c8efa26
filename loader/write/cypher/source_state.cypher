// Read what a load needs to know about the source that it adds to.
MATCH (source:Source {name: $source})
RETURN properties(source) AS source,
       [(source)-[:HAS_FEATURE]->(feature) | [
         feature.index, feature.fingerprint, feature.contexts,
         feature.explanations IS NOT NULL, EXISTS { (feature)-[:HAS_DECODER]->() }
       ]] AS features
