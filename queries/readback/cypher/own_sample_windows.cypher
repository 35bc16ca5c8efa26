// For each feature, the windows of the firing sample in which it has a context that is no outlier.
MATCH (:Source {name: $source})-[link:HAS_WINDOW]->(window) WHERE link.sampled OR link.sampled_as IS NOT NULL
WITH window, coalesce(link.sampled_as, window.id) AS id
MATCH (window)<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-()<-[peak:PEAKS_AT]-(feature)
WHERE feature.source = $source AND NOT coalesce(peak.outlier, false)
RETURN feature.index AS feature, collect(id) AS ids
