// A row for each of these features, with its firings' columns as lists.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})-[firing:FIRES_ON]->(token)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
RETURN feature.index AS feature, collect(window.id) AS window, collect(sentence.i) AS sentence, collect(token.i) AS i,
       collect(firing.activation) AS activation
