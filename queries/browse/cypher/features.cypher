MATCH (:Source {name: $source})-[:HAS_FEATURE]->(feature)
WITH feature ORDER BY feature.index
RETURN feature.id AS feature, feature.contexts AS contexts, feature.strong AS strong, feature.pattern AS pattern,
       feature.reading AS reading, feature.support AS support, feature.kind AS kind,
       feature.syntax_score AS syntax_score, feature.main_pos AS main_pos, feature.main_dep AS main_dep,
       feature.max_activation AS max_activation, feature.density AS density, feature.explanation AS explanation
