// The first $count peaks of each of these features, with the ids of their windows.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[peak:PEAKS_AT]->(token) WHERE peak.rank < $count
MATCH (token)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)
RETURN feature.index AS feature, peak.rank AS rank, window.id AS id, peak.activation AS stored, peak.piece AS piece
