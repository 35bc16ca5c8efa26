// What roles do this feature's peaks play in their sentences?
// The peak's part of speech, and its relation to its head.
// param feature: string = "sample/wide/5958"
MATCH (:Feature {id: $feature})-[context:PEAKS_AT]->(peak) WHERE context.strong
RETURN peak.pos AS pos, peak.dep AS relation, count(*) AS support
ORDER BY support DESC, pos, relation
