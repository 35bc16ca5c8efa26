// Lengthen each path by one step. No mined pattern reaches further than four.
CALL (frontier) {
  UNWIND frontier AS slot
  UNWIND $steps[slot.path] AS step
  CALL (slot, step) {
    UNWIND range(0, size(slot.hits) - 1) AS row
    WITH row, slot.hits[row][1] AS here, slot.hits[row][2] AS before, step[1] AS relation
    UNWIND CASE CASE step[0] WHEN 'BETWEEN' THEN step[0] + step[1] ELSE step[0] END
      WHEN '>' THEN [(here)-[:DEP]->(next) WHERE next.dep = relation AND next <> before | next]
      WHEN '<', '<++' THEN CASE here.dep WHEN relation THEN
        [(here)<-[:DEP]-(next) WHERE step[0] = '<' OR next.i > here.i | next]
      END
      WHEN '+' THEN [(here)-[:NEXT]->(next) | next]
      WHEN '-' THEN [(here)<-[:NEXT]-(next) | next]
      // keywords and gaps
    END AS token
    WITH row, token, here ORDER BY row
    RETURN collect([row, token, here]) AS hits
  }
  RETURN collect({path: slot.path + ' ' + step[0] + step[1], hits: hits}) AS further
}
WITH slots + further AS slots, further AS frontier
