// Which features peak on “I usually” or on its verb?
// Habits in the first person, with any adverb of frequency.
// param adverb: string = "usually"
// suggest adverb: never
// param source: string = null
MATCH (adverb:Token {lemma: $adverb})<-[:DEP]-(verb)-[:DEP]->(subject {lemma: 'i', dep: 'nsubj'})
UNWIND [subject, adverb, verb] AS peak
WITH DISTINCT peak
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND ($source IS NULL OR feature.source = $source)
WITH feature, count(*) AS support
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
