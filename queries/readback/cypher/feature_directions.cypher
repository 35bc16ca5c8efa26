UNWIND $ids AS id
MATCH (:Feature {id: id})-[:HAS_DECODER]->(decoder)
RETURN id, decoder.direction AS direction
