// A feature's mined patterns, best first within each kind.
MATCH (:Feature {id: $feature})-[has:HAS_PATTERN]->(pattern)
RETURN pattern.kind AS kind, has.rank AS rank, pattern.text AS text, has.reading AS reading, has.support AS support,
       has.weak_support AS weak_support, has.surprise AS surprise, has.activations AS activations, has.contexts AS contexts
ORDER BY kind DESC, rank
