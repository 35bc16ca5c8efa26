// Format 2 repairs text better than format 1 did, and finds outliers. The stored text stays as it is, and each source
// lists in `unrepaired` the features that `load --replace` would repair.
MATCH (source:Source)
WITH source, [(source)-[:HAS_FEATURE]->(feature) | feature.index] AS indexes
SET source.unrepaired = indexes
// If a first load was stopped just after the offline import, its source records neither its parser nor its pending
// features. All its features count as pending.
WITH source, indexes WHERE source.language IS NULL
SET source.pending = coalesce(source.pending, indexes)
