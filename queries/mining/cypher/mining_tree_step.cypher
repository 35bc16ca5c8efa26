// Lengthen each frequent path by one dependency. Away from the peak, a side branch must be twice as frequent, and
// punctuation does not count.
CALL (frontier, least) {
  UNWIND frontier AS slot
  CALL (slot, least) {
    UNWIND CASE WHEN slot.path = '' OR size(slot.hits) >= 2 * least THEN slot.hits END AS hit
    WITH hit, hit[1] AS here
    MATCH (here)-[:DEP]->(token) WHERE token <> hit[2]
    WITH token.dep AS relation, collect([hit[0], token, here]) AS hits
    WHERE slot.path = '' OR (size(hits) >= 2 * least AND NOT relation IN ['punct', 'dep'])
    RETURN slot.path + ' >' + relation AS path, hits
    UNION ALL
    // A path that has come down cannot go up again.
    UNWIND CASE WHEN NOT slot.path CONTAINS '>' THEN slot.hits END AS hit
    WITH hit, hit[1] AS here
    MATCH (here)<-[:DEP]-(token)
    WITH here.dep AS relation, collect([hit[0], token, here]) AS hits
    RETURN slot.path + ' <' + relation AS path, hits
  }
  WITH path, hits WHERE size(hits) >= least
  RETURN collect({path: path, hits: hits}) AS further
}
WITH feature, pieces, least, slots + further AS slots, further AS frontier
