// Which features peak on the adjective in “too ADJ”?
// Or after any other adverb of degree.
// param adverb: string = "too"
// param source: string = null
MATCH (adverb:Token {lemma: $adverb})<-[:DEP]-(peak) WHERE adverb.dep = 'advmod' AND peak.pos = 'ADJ'
WITH DISTINCT peak
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND ($source IS NULL OR feature.source = $source)
WITH feature, count(*) AS support
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
