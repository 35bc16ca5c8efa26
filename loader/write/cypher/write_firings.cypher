// Each row is one feature's firings in one sentence, and its peak if that lies there.
UNWIND $sentences AS row
MATCH (feature:Feature {id: $source + '/' + row.feature})
CALL (row) {
  MATCH (:Window {id: row.window})<-[:IN_WINDOW]-(sentence) WHERE sentence.i = row.sentence
  RETURN sentence LIMIT 1
}
CALL (row, sentence) {
  MATCH (sentence)<-[:IN_SENTENCE]-(token) WHERE token.i IN row.i
  WITH token ORDER BY token.i
  RETURN collect(token) AS tokens
}
UNWIND range(0, size(tokens) - 1) AS n
WITH feature, row, n, tokens[n] AS token
CREATE (feature)-[:FIRES_ON {activation: row.activation[n]}]->(token)
WITH feature, row, token WHERE row.i[n] = row.peak
CREATE (feature)-[peak:PEAKS_AT]->(token)
SET peak = row.edge
