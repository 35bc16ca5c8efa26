WITH DISTINCT token WHERE token IS NOT NULL
OPTIONAL MATCH (token)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)
RETURN window.id, collect(token.i)
