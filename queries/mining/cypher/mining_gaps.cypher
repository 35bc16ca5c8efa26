// The lemmas that come earlier in the sentence in half the tried contexts, at no fixed distance from the peak.
CALL (tried) {
  UNWIND tried AS hit
  WITH hit[0] AS context, hit[1] AS peak
  MATCH (peak)-[:IN_SENTENCE]->(sentence)
  WITH context, peak, peak.i - sentence.i AS earlier WHERE earlier > 0
  MATCH (peak)<-[steps:NEXT*1..12]-(token) WHERE size(steps) <= earlier
  WITH token.lemma AS lemma, collect(DISTINCT context) AS contexts, collect(size(steps)) AS distances
  WHERE size(contexts) >= 4 AND 2 * size(contexts) >= size(tried) AND NOT lemma IN $common_lemmas AND size(lemma) <= 60
    AND none(usual IN distances WHERE 3 * size([other IN distances WHERE other = usual]) > 2 * size(contexts))
  WITH lemma, contexts ORDER BY size(contexts) DESC, lemma LIMIT 3
  RETURN collect([' ..-', 'lemma', [lemma], contexts]) AS found
}
