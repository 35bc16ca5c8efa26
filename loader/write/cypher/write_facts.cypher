// Store what the input says about features besides their contexts. New explanations are added to the stored ones, and
// other properties are overwritten.
UNWIND $facts AS row
MATCH (feature:Feature {id: $source + '/' + row.index})
SET feature += row.properties
// The input's explanations go first, so that a correction is the one shown. But loading the original contexts again
// must not undo a later correction, so known explanations that come with contexts change nothing.
WITH feature, row, coalesce(feature.explanations, []) AS known
WHERE any(text IN row.explanations WHERE NOT row.has_contexts OR NOT text IN known)
SET feature.explanations = row.explanations + [text IN known WHERE NOT text IN row.explanations],
    feature.explanation = row.explanations[0]
