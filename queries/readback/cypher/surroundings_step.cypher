// Lengthen each path by one step. No mined pattern reaches further than four.
CALL (frontier) {
  UNWIND frontier AS slot
  UNWIND $steps[slot.path] AS step
  CALL (slot, step) {
    UNWIND range(0, size(slot.hits) - 1) AS row
    WITH row, slot.hits[row][1] AS here, slot.hits[row][2] AS before, substring(step, 1) AS relation
    UNWIND CASE left(step, 1)
      WHEN '>' THEN [(here)-[:DEP]->(next) WHERE next.dep = relation AND next <> before | next]
      WHEN '<' THEN CASE here.dep WHEN relation THEN [(here)<-[:DEP]-(next) | next] END
      WHEN '+' THEN [(here)-[:NEXT]->(next) | next]
      ELSE [(here)<-[:NEXT]-(next) | next]
    END AS token
    WITH row, token, here ORDER BY row
    RETURN collect([row, token, here]) AS hits
  }
  RETURN collect({path: slot.path + ' ' + step, hits: hits}) AS further
}
WITH slots + further AS slots, further AS frontier
