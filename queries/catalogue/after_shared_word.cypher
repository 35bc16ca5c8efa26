// Which features peak on varying words after one that their contexts share?
// Such a feature is about the word before its peak, or about the slot that this word opens.
// param share: float = 0.9
// param source: string = null
MATCH (feature:Feature) WHERE ($source IS NULL OR feature.source = $source) AND feature.strong >= 5
CALL (feature) {
  MATCH (feature)-[context:PEAKS_AT]->(peak)<-[:NEXT]-(before) WHERE context.strong
  RETURN before.lemma AS word, count(*) AS support, count(DISTINCT peak.lemma) AS peak_words
}
WITH feature, word, support, peak_words WHERE support >= $share * feature.strong AND peak_words > 2
RETURN feature.id AS feature, word, support, feature.strong AS contexts, peak_words
ORDER BY peak_words DESC, feature
