// Delete features, with their edges and their decoder directions.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})
OPTIONAL MATCH (feature)-[:HAS_DECODER]->(decoder:Decoder)
DETACH DELETE feature, decoder
