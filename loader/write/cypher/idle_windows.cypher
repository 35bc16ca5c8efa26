// Find a source's windows in which none of its features has a context.
MATCH (:Source {name: $source})-[:HAS_WINDOW]->(window)
WHERE NOT EXISTS { (window)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-()<-[:PEAKS_AT]-(feature) WHERE feature.source = $source }
RETURN window.id AS id
