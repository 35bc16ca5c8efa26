// What the input says of features besides their contexts. Explanations add up; the rest is overwritten.
UNWIND $facts AS row
MATCH (feature:Feature {id: $source + '/' + row.index})
SET feature += row.properties
// The input's explanations go first, so that a correction shows. Those that only come along with the contexts again
// do not take the place of a correction that was loaded since.
WITH feature, row, coalesce(feature.explanations, []) AS known
WHERE any(text IN row.explanations WHERE NOT row.has_contexts OR NOT text IN known)
SET feature.explanations = row.explanations + [text IN known WHERE NOT text IN row.explanations],
    feature.explanation = row.explanations[0]
