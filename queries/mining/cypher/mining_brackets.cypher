// The brackets that half the peaks stand between. Marks are only counted, and only if the sentences seem to have them.
CALL (slots, tried) {
  UNWIND tried AS hit
  WITH hit[1] AS peak
  MATCH (peak)-[:IN_SENTENCE]->(sentence)
  WITH collect(replace(sentence.text, '“', '"')) AS texts
  UNWIND [['(', ')'], ['[', ']'], ['"', '"']] AS pair
  WITH pair WHERE size([text IN texts WHERE text CONTAINS pair[0]]) >= 4
  UNWIND slots[0].hits AS hit
  WITH pair, hit[0] AS context, hit[1] AS peak WHERE NOT peak.lemma IN pair
  MATCH (peak)<-[:NEXT*]-(mark) WHERE mark.lemma IN pair
  WITH pair, context, count(*) AS marks WHERE marks % 2 = 1
  WITH pair, collect(context) AS contexts WHERE size(contexts) >= 4 AND 2 * size(contexts) >= size(slots[0].hits)
  WITH pair, contexts ORDER BY pair
  RETURN collect([' BETWEEN' + pair[0] + pair[1], null, [], contexts]) AS brackets
}
