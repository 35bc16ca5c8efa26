// The features whose strong contexts peak on a lemma.
MATCH (token:Token {lemma: $word})<-[context:PEAKS_AT]-(feature)
USING INDEX token:Token(lemma)
WHERE context.strong AND feature.source = $source
RETURN feature.index AS index, count(*) AS peaks
ORDER BY peaks DESC, index
