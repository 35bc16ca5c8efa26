// The feature's activation on each word where it fires.
MATCH (:Feature {id: $feature})-[firing:FIRES_ON]->(token)-[:IN_SENTENCE]->()-[:IN_WINDOW]->(window)
RETURN window.id AS window, collect([token.i, firing.activation]) AS firings
