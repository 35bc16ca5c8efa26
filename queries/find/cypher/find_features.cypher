WITH DISTINCT feature, firing, peak ORDER BY firing.activation DESC, firing.rank
WITH feature, count(*) AS support, collect(peak)[0] AS strongest
MATCH (strongest)-[:IN_SENTENCE]->(sentence)
RETURN feature.id AS feature, support, round(1.0 * support / feature.strong, 3) AS share, feature.reading AS reading,
       sentence.text AS example, elementId(strongest) AS token
ORDER BY support DESC, share DESC, feature
