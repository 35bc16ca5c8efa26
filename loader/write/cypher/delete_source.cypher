// Delete a source's node, and the nodes that hold its analyses.
MATCH (source:Source {name: $source})
OPTIONAL MATCH (source)-[:HAS_LEXICON|HAS_SIGNATURES|HAS_SUPPORTS|HAS_ARRAYS|HAS_GRAMMAR]->
  (own:Lexicon|Signatures|Supports|Arrays|Grammar)
DETACH DELETE source, own
