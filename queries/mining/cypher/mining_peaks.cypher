// A slot is a path from the peak and its hits: [the context's rank, the token reached, the token before it].
UNWIND $ids AS id
MATCH (feature:Feature {id: id}) WHERE feature.strong >= 2
CALL (feature) {
  MATCH (feature)-[context:PEAKS_AT]->(peak) WHERE context.strong
  RETURN [{path: '', hits: collect([context.rank, peak, peak])}] AS slots,
         collect(CASE WHEN context.piece <> peak.text AND peak.text CONTAINS context.piece AND context.piece <> ''
                      THEN [context.rank, context.piece] END) AS pieces
}
// A pattern needs `least` contexts.
WITH feature.index AS feature, pieces, slots, slots AS frontier,
     CASE WHEN feature.strong < 10 THEN 2 WHEN feature.strong < 25 THEN 3 ELSE (feature.strong + 7) / 8 END AS least
