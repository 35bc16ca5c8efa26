// Which features fire on spans rather than single words?
// The mean number of tokens in the peak's sentence that reach half the peak's activation.
// param least: float = 3.0
// param source: string = null
MATCH (feature:Feature) WHERE $source IS NULL OR feature.source = $source
CALL (feature) {
  MATCH (feature)-[context:PEAKS_AT]->()-[:IN_SENTENCE]->(sentence) WHERE context.strong
  RETURN sentence, context.activation AS peak, [] AS firings
  UNION ALL
  MATCH (feature)-[firing:FIRES_ON]->()-[:IN_SENTENCE]->(sentence)
  RETURN sentence, null AS peak, collect(firing.activation) AS firings
}
WITH feature, sentence, max(peak) AS peak, max(firings) AS firings WHERE peak IS NOT NULL
WITH feature, avg(size([activation IN firings WHERE activation >= peak / 2])) AS tokens WHERE tokens >= $least
RETURN feature.id AS feature, round(tokens, 1) AS tokens, feature.reading AS reading
ORDER BY tokens DESC, feature
