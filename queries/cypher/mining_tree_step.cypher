// Lengthen each frequent path by one dependency. Punctuation counts only where it hangs on the peak itself.
CALL (frontier, least) {
  UNWIND frontier AS slot
  UNWIND slot.hits AS hit
  WITH slot.path AS path, hit[0] AS context, hit[1] AS here, hit[2] AS before
  MATCH (here)-[edge:DEP]-(token) WHERE token <> before
  WITH path, context, here, token, endNode(edge) AS child
  WITH path, CASE child WHEN token THEN ' >' ELSE ' <' END + child.dep AS step, collect([context, token, here]) AS hits
  WHERE size(hits) >= least AND (path = '' OR NOT step IN [' >punct', ' >dep'])
  RETURN collect({path: path + step, hits: hits}) AS further
}
WITH feature, pieces, least, slots + further AS slots, further AS frontier
