UNWIND $directions AS row
MATCH (feature:Feature {id: $source + '/' + row[0]})
MERGE (feature)-[:HAS_DECODER]->(decoder:Decoder)
SET decoder.direction = row[1]
