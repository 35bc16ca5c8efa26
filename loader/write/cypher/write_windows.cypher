// Each row is a window, with its tokens' columns as lists.
MATCH (source:Source {name: $source})
UNWIND $windows AS row
// A retried transaction may have been committed the first time.
WITH source, row WHERE NOT EXISTS { (:Window {id: row.id}) }
CREATE (source)-[:HAS_WINDOW]->(window:Window {id: row.id, text: row.written})
WITH window, row
CALL (window, row) {
  UNWIND row.sentences AS said
  CREATE (sentence:Sentence {text: said.text, cut: said.cut, start: said.start, i: said.sentence})-[:IN_WINDOW]->(window)
  WITH sentence, said, row
  UNWIND range(said.sentence, said.last) AS i
  CREATE (token:Token {
    i: i, text: row.text[i], lemma: row.lemma[i], pos: row.pos[i], tag: row.tag[i], dep: row.dep[i], space: row.space[i],
    spacing: row.spacing[i]
  })-[:IN_SENTENCE]->(sentence)
  WITH token, i ORDER BY i
  RETURN collect(token) AS tokens
}
CALL (row, tokens) {
  UNWIND range(0, size(tokens) - 1) AS i
  WITH tokens[i] AS token, tokens[row.head[i]] AS head WHERE head <> token
  CREATE (head)-[:DEP]->(token)
}
CALL (row, tokens) {
  UNWIND range(1, size(tokens) - 1) AS i
  WITH tokens[i - 1] AS before, tokens[i] AS token WHERE row.follows[i]
  CREATE (before)-[:NEXT]->(token)
}
