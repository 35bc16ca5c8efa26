// Which features peak on part of a word?
// Their strongest model token is the same fragment of longer words.
// param share: float = 0.5
// param source: string = null
MATCH (feature:Feature) WHERE $source IS NULL OR feature.source = $source
MATCH (feature)-[context:PEAKS_AT]->(peak) WHERE context.strong AND size(context.piece) < size(peak.text)
WITH feature, context.piece AS piece, count(*) AS support, count(DISTINCT peak.lemma) AS words
WHERE support >= $share * feature.strong
RETURN feature.id AS feature, piece, support, words
ORDER BY words DESC, support DESC, feature
