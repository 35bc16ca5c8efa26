// The tokens that some paths reach from these features' strong peaks. $steps has the steps to take after each path,
// as [kind, relation].
// A hit is [the row that it was reached from, the token, the token before it]. At the peak, the row is the feature's.
UNWIND range(0, size($ids) - 1) AS feature
MATCH (:Feature {id: $ids[feature]})-[context:PEAKS_AT]->(peak) WHERE context.strong
WITH feature, peak ORDER BY feature
WITH collect([feature, peak, peak]) AS hits
WITH [{path: '', hits: hits}] AS slots, [{path: '', hits: hits}] AS frontier
// include surroundings_step
// include surroundings_step
// include surroundings_step
// include surroundings_step
UNWIND slots AS slot
RETURN slot.path AS path, [hit IN slot.hits | hit[0]] AS before, [hit IN slot.hits | hit[1].lemma] AS lemma,
       [hit IN slot.hits | hit[1].pos] AS pos, [hit IN slot.hits | hit[1].tag] AS tag,
       [hit IN slot.hits | CASE slot.path WHEN '' THEN hit[1].text END] AS text
