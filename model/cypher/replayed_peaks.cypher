// The strongest context of each of these features, as its window's text and where the peak lies in it.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[context:PEAKS_AT]->(peak)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
WHERE context.rank = 0
WITH feature, context, peak, window,
     reduce(start = sentence.start, token IN [(sentence)<-[:IN_SENTENCE]-(earlier) WHERE earlier.i < peak.i | earlier] |
            start + size(token.text) + CASE WHEN token.space THEN size(coalesce(token.spacing, ' ')) ELSE 0 END) AS start
RETURN feature.index AS feature, context.activation AS stored, window.text AS text, start,
       start + size(peak.text) AS end, peak.i AS words_before
