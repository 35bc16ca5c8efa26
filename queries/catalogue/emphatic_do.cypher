// Which features peak on emphatic “do”?
// As in *I do think so*: the auxiliary follows its subject, and the verb is not negated.
// param source: string = null
MATCH (peak:Token {lemma: 'do'})<-[:DEP]-(verb)-[:DEP]->(subject {dep: 'nsubj'})
WHERE peak.dep = 'aux' AND subject.i < peak.i AND NOT EXISTS { (verb)-[:DEP]->({dep: 'neg'}) }
WITH DISTINCT peak
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND ($source IS NULL OR feature.source = $source)
WITH feature, count(*) AS support
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
