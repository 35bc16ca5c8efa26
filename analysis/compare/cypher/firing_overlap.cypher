// Of the tokens on which either feature fires, the share on which both do: only in windows where both are known.
MATCH (:Feature {id: $feature})-[:FIRES_ON]->(token)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)
WITH collect(token) AS tokens, collect(window) AS windows
UNWIND $others AS id
MATCH (other:Feature {id: id})
// Most have no window in common, which their few peaks tell sooner than all their firings.
WHERE EXISTS { (other)-[:PEAKS_AT]->()-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window) WHERE window IN windows }
WITH id, other, tokens, windows
MATCH (other)-[:FIRES_ON]->(token)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window) WHERE window IN windows
WITH id, tokens, windows, count(*) AS theirs, collect(DISTINCT window) AS common, sum(toInteger(token IN tokens)) AS both
RETURN id AS feature, round(1.0 * both / (size([window IN windows WHERE window IN common]) + theirs - both), 3) AS overlap
