// A row for each of these features, with its peaks' columns as lists.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[peak:PEAKS_AT]->(token)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
RETURN feature.index AS feature, collect(window.id) AS window, collect(sentence.i) AS sentence, collect(token.i) AS i,
       collect(peak.activation) AS activation, collect(peak.rank) AS rank, collect(peak.strong) AS strong,
       collect(coalesce(peak.outlier, false)) AS outlier, collect(peak.piece) AS piece, collect(peak.offset) AS offset
