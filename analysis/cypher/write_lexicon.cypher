MATCH (source:Source {name: $source})
MERGE (source)-[:HAS_LEXICON]->(lexicon:Lexicon)
SET lexicon.forms = $forms, lexicon.lemmas = $lemmas
