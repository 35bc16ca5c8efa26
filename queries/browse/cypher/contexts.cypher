// A feature's contexts, strongest first and outliers last. `words` has the peak's sentence and its neighbours beyond it.
MATCH (:Feature {id: $feature})-[context:PEAKS_AT]->(peak)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
CALL (peak, sentence) {
  MATCH (sentence)<-[:IN_SENTENCE]-(token) RETURN token
  UNION MATCH (peak)<-[:NEXT*1..12]-(token) RETURN token
  UNION MATCH (peak)-[:NEXT*1..8]->(token) RETURN token
}
OPTIONAL MATCH (token)<-[:DEP]-(head)
WITH context, peak, sentence, window,
     collect([token.i, token.text, token.lemma, token.pos, token.dep, coalesce(head.i, token.i), token.space]) AS words
RETURN context.rank AS rank, context.activation AS activation, context.strong AS strong, context.piece AS piece,
       context.offset AS offset, peak.i AS peak, sentence.cut AS cut, window.id AS window, words,
       coalesce(context.outlier, false) AS outlier, sentence.text AS text, elementId(peak) AS token
ORDER BY rank
