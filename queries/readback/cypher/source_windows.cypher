MATCH (:Source {name: $source})-[:HAS_WINDOW]->(window)
RETURN collect(window.id) AS ids
