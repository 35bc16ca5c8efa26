// What the input says of features besides their contexts. Explanations add up; the rest is overwritten.
UNWIND $facts AS row
MATCH (feature:Feature {id: $source + '/' + row.index})
SET feature += row.properties
WITH feature, row, coalesce(feature.explanations, []) AS known WHERE row.explanations <> []
SET feature.explanations = known + [text IN row.explanations WHERE NOT text IN known]
SET feature.explanation = feature.explanations[0]
