// What does the tree of one context look like?
// The app draws the paths that this returns. Rank 0 is the strongest context.
// param feature: string = "sample/wide/5958"
// param rank: integer = 0
MATCH (:Feature {id: $feature})-[:PEAKS_AT {rank: $rank}]->()-[:IN_SENTENCE]->(sentence)
MATCH edge = (head)-[:DEP]->(child) WHERE (child)-[:IN_SENTENCE]->(sentence)
RETURN head.text AS head, child.dep AS relation, child.text AS child, edge
ORDER BY nodes(edge)[1].i
