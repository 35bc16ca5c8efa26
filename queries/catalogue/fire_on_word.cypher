// Which features fire hardest on this word?
// The word is a lemma, in lower case.
// param lemma: string = "money"
// param source: string = null
MATCH (token:Token {lemma: $lemma})
WITH token
MATCH (feature)-[firing:FIRES_ON]->(token) WHERE $source IS NULL OR feature.source = $source
RETURN feature.id AS feature, max(firing.activation) AS strongest, count(*) AS tokens, feature.reading AS reading
ORDER BY strongest DESC, feature
