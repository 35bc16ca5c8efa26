// The brackets that half the peaks stand between, which is taken to be so after an odd number of their marks. The first
// try reads only text, and takes the first word that is spelled like the peak to be the peak.
CALL (slots, tried) {
  UNWIND tried AS hit
  WITH hit[1] AS peak
  MATCH (peak)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
  WITH collect(left(window.text, sentence.start) + split(sentence.text, peak.text)[0]) AS texts
  UNWIND [['(', ')'], ['[', ']'], ['"', '"', '“', '”']] AS marks
  WITH marks WHERE size([text IN texts WHERE size(split(text, marks)) % 2 = 0]) >= 4
  UNWIND slots[0].hits AS hit
  WITH marks, hit[0] AS context, hit[1] AS peak WHERE NOT peak.lemma IN marks
  MATCH (peak)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
  WITH marks, context, size(split(left(window.text, sentence.start), marks)) - 1
       + size([(sentence)<-[:IN_SENTENCE]-(token) WHERE token.i < peak.i AND left(token.text, 1) IN marks | 1]) AS earlier
  WHERE earlier % 2 = 1
  WITH marks, collect(context) AS contexts WHERE size(contexts) >= 4 AND 2 * size(contexts) >= size(slots[0].hits)
  WITH marks, contexts ORDER BY marks
  RETURN collect([' BETWEEN' + marks[0] + marks[1], null, [], contexts]) AS brackets
}
