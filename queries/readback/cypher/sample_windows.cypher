MATCH (:Source {name: $source})-[link:HAS_WINDOW]->(window) WHERE link.sampled
RETURN collect(window.id) AS ids
