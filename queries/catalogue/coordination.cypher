// Which features peak on a later member of a coordination?
// As in *salt and pepper*. `words` counts the different lemmas at the peak: many mean that the feature follows the construction.
// param source: string = null
MATCH (feature:Feature) WHERE $source IS NULL OR feature.source = $source
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND peak.dep = 'conj'
WITH feature, count(*) AS support, count(DISTINCT peak.lemma) AS words
RETURN feature.id AS feature, support, feature.strong AS contexts, words, feature.reading AS reading
ORDER BY words DESC, support DESC, feature
