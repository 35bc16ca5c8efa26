// Mark these windows, and no others, as those of the firing sample. A property that is set to null is removed.
MATCH (:Source {name: $source})-[link:HAS_WINDOW]->(window)
WITH link, CASE WHEN window.id IN $ids THEN true END AS sampled, $copies[window.id] AS copy
WHERE sampled OR link.sampled OR coalesce(copy, link.sampled_as) IS NOT NULL
SET link.sampled = sampled, link.sampled_as = copy
