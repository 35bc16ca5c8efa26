// The features whose strong contexts peak on a word as it is written. No index helps, so lemmas are tried first.
MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)-[context:PEAKS_AT]->(token)
WHERE context.strong AND toLower(token.text) = $word
RETURN feature.index AS index, count(*) AS peaks
ORDER BY peaks DESC, index
