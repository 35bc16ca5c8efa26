MATCH (source:Source {name: $source})
CREATE (source)-[:HAS_FIRING_SAMPLE]->(:FiringSample {features: $features, table: $table})
