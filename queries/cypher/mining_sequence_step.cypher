// Lengthen each path by one token.
CALL (frontier, least) {
  UNWIND frontier AS slot
  WITH slot WHERE slot.path <> ' + + +'
  UNWIND slot.hits AS hit
  WITH slot.path AS path, hit[0] AS context, hit[1] AS here, hit[2] AS before
  MATCH (here)-[edge:NEXT]-(token) WHERE token <> before
  WITH path, CASE endNode(edge) WHEN token THEN ' +' ELSE ' -' END AS step, collect([context, token, here]) AS hits
  WHERE size(hits) >= least
  RETURN collect({path: path + step, hits: hits}) AS further
}
WITH feature, pieces, least, slots + further AS slots, further AS frontier
