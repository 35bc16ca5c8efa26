// The sequences, from four tokens before the peak to three after it, that a feature's strong contexts share.
// include mining_peaks
CALL (frontier, least) {
  UNWIND frontier[0].hits AS hit
  WITH hit[0] AS context, hit[1] AS peak
  CALL (peak) {
    MATCH (peak)<-[steps:NEXT*1..4]-(token) RETURN token, -size(steps) AS offset
    UNION ALL
    MATCH (peak)-[steps:NEXT*1..3]->(token) RETURN token, size(steps) AS offset
  }
  WITH offset, collect([context, token]) AS hits WHERE size(hits) >= least
  RETURN collect({path: left(CASE WHEN offset < 0 THEN ' - - - -' ELSE ' + + +' END, 2 * abs(offset)), hits: hits}) AS further
}
WITH feature, pieces, least, slots + further AS slots
// include mining_atoms
// include mining_first_try
// include mining_gaps
// include mining_second_try
// include mining_gaps
WITH feature, least, atoms + found AS atoms
// include mining_groups
