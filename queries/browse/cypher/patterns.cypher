// A feature's mined patterns of one kind, best first.
MATCH (:Feature {id: $feature})-[has:HAS_PATTERN]->(pattern {kind: $kind})
RETURN pattern.text AS pattern, has.reading AS reading, has.support AS support, has.weak_support AS weak_support,
       has.surprise AS surprise, has.activations AS activations, has.contexts AS contexts
ORDER BY has.rank
