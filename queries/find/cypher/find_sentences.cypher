WITH DISTINCT feature, firing, peak
MATCH (peak)-[:IN_SENTENCE]->(sentence)
RETURN feature.id AS feature, firing.activation AS activation, peak.text AS peak, sentence.text AS text,
       elementId(peak) AS token
ORDER BY activation DESC, feature, text
