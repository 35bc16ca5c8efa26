RETURN feature.id AS feature, coalesce(feature.rules, []) AS rules, feature.kind AS kind,
       feature.syntax_score AS syntax_score, feature.estimated_f1 AS estimated_f1, feature.prose AS prose,
       feature.strong AS strong, feature.max_activation AS max_activation,
       coalesce(feature.word_rules, []) AS word_rules, coalesce(feature.ngram_rules, []) AS ngram_rules
