// Let a source share windows that are already there.
MATCH (source:Source {name: $source})
UNWIND $ids AS id
MATCH (window:Window {id: id})
WHERE NOT EXISTS { (window)<-[:HAS_WINDOW]-(source) }
CREATE (source)-[:HAS_WINDOW]->(window)
