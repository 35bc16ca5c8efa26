// Create or replace features. A replaced feature loses its contexts and analyses, and keeps the explanations and
// statistics that came from inputs.
MATCH (source:Source {name: $source})
UNWIND $features AS properties
MERGE (feature:Feature {id: properties.id})
WITH source, feature, properties, feature {
  .explanations, .explanation, .density, .histogram_centres, .histogram_counts,
  .top_logits, .top_logit_values, .bottom_logits, .bottom_logit_values, .neuronpedia
} AS described
SET feature = properties
SET feature += described
WITH source, feature
CALL (feature) {
  MATCH (feature)-[old:PEAKS_AT|FIRES_ON|HAS_PATTERN]->()
  DELETE old
}
WITH source, feature WHERE NOT EXISTS { (feature)<-[:HAS_FEATURE]-() }
CREATE (source)-[:HAS_FEATURE]->(feature)
