UNWIND $ids AS id
MATCH (:Feature {id: id})-[:PEAKS_AT]->()-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)
RETURN id, collect(window.id) AS windows
