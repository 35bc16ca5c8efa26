// Find a source's windows in which none of its features has a context, and which are not in its firing sample.
MATCH (:Source {name: $source})-[link:HAS_WINDOW]->(window) WHERE link.sampled IS NULL
WITH window
WHERE NOT EXISTS { (window)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-()<-[:PEAKS_AT]-(feature) WHERE feature.source = $source }
RETURN window.id AS id
