// The windows whose text the firing sample holds under another id.
MATCH (:Source {name: $source})-[link:HAS_WINDOW]->(window) WHERE link.sampled_as IS NOT NULL
RETURN window.id AS id, link.sampled_as AS copy
