// Which features peak on “depending on” or in the phrase after it?
// The first construction of Xia, Butaney and Paulo. The peak may be up to two steps below *on*.
// param source: string = null
MATCH (depending:Token {lemma: 'depend'})-[:NEXT]->(on {lemma: 'on'}) WHERE toLower(depending.text) = 'depending'
UNWIND [depending] + [(on)-[:DEP*0..2]->(below) | below] AS peak
WITH DISTINCT peak
MATCH (feature)-[context:PEAKS_AT]->(peak)
WHERE context.strong AND ($source IS NULL OR feature.source = $source)
WITH feature, count(*) AS support
RETURN feature.id AS feature, support, feature.strong AS contexts, feature.reading AS reading
ORDER BY support DESC, feature
