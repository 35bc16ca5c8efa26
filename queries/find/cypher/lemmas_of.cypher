// Each source's lemma for those of these words that are inflected forms there. A pattern that was mined in a source
// means what it says.
MATCH (source:Source)-[:HAS_LEXICON]->(lexicon) WHERE source.name IN $sources
WITH source.name AS source, lexicon.forms AS forms, lexicon.lemmas AS lemmas
UNWIND $words AS form
WITH source, form, forms, lemmas WHERE form IN forms
WITH * WHERE NOT EXISTS {
  MATCH (pattern:Pattern {text: $pattern}) WHERE pattern.kind IN ['subtree', 'sequence']
  WITH pattern MATCH (pattern)<-[:HAS_PATTERN]-(feature) WHERE feature.source = source
}
RETURN source, form, [n IN range(0, size(forms) - 1) WHERE forms[n] = form | lemmas[n]][0] AS lemma
ORDER BY source, form
