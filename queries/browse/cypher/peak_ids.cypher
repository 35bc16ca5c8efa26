// The element ids of a feature's peaks, in the order of its contexts.
MATCH (:Feature {id: $feature})-[context:PEAKS_AT]->(peak)
RETURN elementId(peak) AS token ORDER BY context.rank
