// `present` holds the feature's fingerprint, if it is loaded and has one.
OPTIONAL MATCH (feature:Feature {id: note.feature})
WITH note, feature, [own IN [feature.fingerprint] WHERE own IS NOT NULL] AS present
RETURN note.feature AS feature, note.text AS text, note.tags AS tags, note.edited AS edited,
       note.fingerprints AS fingerprints, present,
       CASE WHEN feature IS NULL THEN 'not loaded'
            WHEN any(seen IN note.fingerprints WHERE NOT seen IN present) THEN 'contexts changed' END AS status
ORDER BY feature
