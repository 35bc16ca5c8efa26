// Delete features with all that is theirs alone.
UNWIND $ids AS id
MATCH (feature:Feature {id: id})
OPTIONAL MATCH (feature)-[:HAS_DECODER]->(decoder:Decoder)
DETACH DELETE feature, decoder
