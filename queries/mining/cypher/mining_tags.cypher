// A fine tag that half the tokens have, at the peak or one step from it. $tags are those that say more than the part of speech.
CALL (slots, least, tried) {
  UNWIND CASE WHEN size(tried) > 0 THEN slots END AS slot
  WITH slot WHERE slot.path = '' OR (size(slot.hits) >= 2 * least AND slot.path =~ ' \\S+')
  WITH slot, [hit IN slot.hits WHERE hit[0] < size(tried) | hit[1].tag IN $tags] AS first
  WHERE true IN first AND 2 * size([is_listed IN first WHERE is_listed]) >= size(first)
  UNWIND slot.hits AS hit
  WITH slot.path AS path, size(slot.hits) AS reached, hit[1].tag AS tag, collect(hit[0]) AS contexts
  WHERE 2 * size(contexts) >= reached AND size(contexts) >= CASE path WHEN '' THEN least ELSE 2 * least END AND tag IN $tags
  WITH path, tag, contexts ORDER BY size(contexts) DESC, path, tag LIMIT 3
  RETURN collect([path, 'tag', [tag], contexts]) AS tags
}
