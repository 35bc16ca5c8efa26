MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature) WHERE feature.strong >= $fewest
RETURN collect(feature.index) AS indexes
