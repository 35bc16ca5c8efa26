MATCH (source:Source {name: $source})
OPTIONAL MATCH (source)-[:HAS_LEXICON|HAS_SIGNATURES]->(own:Lexicon|Signatures)
DETACH DELETE source, own
