// Which features peak on “clear” in “be clear”?
// Or on any other adjective as the complement of *be*.
// param adjective: string = "clear"
// suggest adjective: important
// param source: string = null
MATCH (peak:Token {lemma: $adjective})<-[:DEP]-(be) WHERE peak.dep = 'acomp' AND be.lemma = 'be'
WITH DISTINCT peak
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND ($source IS NULL OR feature.source = $source)
WITH feature, count(*) AS support
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
