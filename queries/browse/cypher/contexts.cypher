// A feature's contexts, strongest first. Outliers come last.
MATCH (:Feature {id: $feature})-[context:PEAKS_AT]->(peak)-[:IN_SENTENCE]->(sentence)
RETURN context.rank AS rank, context.activation AS activation, sentence.text AS text, peak.text AS peak,
       context.piece AS piece, context.strong AS strong, sentence.cut AS cut,
       coalesce(context.outlier, false) AS outlier
ORDER BY rank
