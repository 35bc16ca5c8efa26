// The features whose strong contexts peak on a word, as a lemma or as it is written.
MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)-[context:PEAKS_AT]->(token)
WHERE context.strong AND (token.lemma = $word OR toLower(token.text) = $word)
RETURN feature.index AS index, count(*) AS peaks
ORDER BY peaks DESC, index
