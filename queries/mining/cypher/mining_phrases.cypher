// The phrases that three in five tried peaks are inside, start, end or follow. A phrase is taken to start at the peak if its
// head is above the peak and not above the token before it, which is wrong only where dependencies cross.
CALL (tried) {
  UNWIND tried AS hit
  WITH hit[0] AS context, hit[1] AS peak
  CALL (peak) { MATCH (peak)<-[:DEP*0..]-(head) RETURN collect(head) AS above }
  CALL (peak) { MATCH (peak)<-[:NEXT]-()<-[:DEP*0..]-(head) RETURN collect(head) AS before }
  CALL (peak) { MATCH (peak)-[:NEXT]->()<-[:DEP*0..]-(head) RETURN collect(head) AS after }
  UNWIND above + [head IN before WHERE NOT head IN above] AS head
  MATCH (head)<-[:DEP]-(governor)
  WITH context, peak, head, governor, head.dep AS relation, above, before, after
  WITH context, CASE WHEN head IN above THEN head = peak ELSE COUNT { (head)-[:DEP]->() } = 0 END AS is_simple,
       CASE WHEN relation IN $frontable AND head.i < governor.i THEN [' <', ' <++'] ELSE [' <'] END AS steps, relation,
       CASE WHEN NOT head IN above THEN [' FOLLOWS']
            WHEN head IN after THEN [' INSIDE']
            WHEN head <> peak AND peak.pos = 'PUNCT' THEN [' INSIDE', ' FOLLOWS']
            ELSE [' INSIDE', ' ENDS'] END
       + CASE WHEN head IN before THEN [] ELSE [' STARTS'] END AS keywords
  UNWIND keywords AS keyword
  UNWIND steps AS step
  WITH keyword, step, relation, collect(DISTINCT context) AS contexts, count(CASE WHEN is_simple THEN 1 END) AS simple
  // A dependency says as much as a phrase that the peak heads, and a sequence as much as following a single word.
  WHERE size(contexts) >= 4 AND 5 * size(contexts) >= 3 * size(tried) AND 5 * simple < 4 * size(contexts)
  WITH keyword + step + relation AS path, contexts WHERE NOT path IN $common_phrases
  WITH path, contexts ORDER BY size(contexts) DESC, path LIMIT 5
  RETURN collect([path, null, [], contexts]) AS found
}
