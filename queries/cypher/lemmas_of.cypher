// The lemma of each of these words that is an inflected form, unless the pattern is one that mining found.
MATCH (source:Source)-[:HAS_LEXICON]->(lexicon)
WHERE source.name IN $sources AND NOT EXISTS { (p:Pattern {text: $pattern}) WHERE p.kind IN ['subtree', 'sequence'] }
WITH lexicon.forms AS forms, lexicon.lemmas AS lemmas
UNWIND $words AS form
WITH form, forms, lemmas WHERE form IN forms
RETURN DISTINCT form, [n IN range(0, size(forms) - 1) WHERE forms[n] = form | lemmas[n]][0] AS lemma
