// An atom is [path, field, values, contexts]: what is found at the end of a path, and in which contexts.
CALL (slots, pieces, least) {
  CALL (slots, pieces, least) {
    // That a link exists. Among neighbours it says nothing, and far from the peak too little.
    UNWIND slots AS slot
    WITH slot WHERE size(split(slot.path, ' ')) <= 2 AND NOT slot.path IN [' +', ' -']
    UNWIND slot.hits AS hit
    RETURN slot.path AS path, null AS field, [] AS values, collect(DISTINCT hit[0]) AS contexts
    UNION ALL
    UNWIND slots AS slot
    UNWIND slot.hits AS hit
    WITH slot.path AS path, hit[1].pos AS pos, collect(DISTINCT hit[0]) AS contexts WHERE pos <> ''
    RETURN path, 'pos' AS field, [pos] AS values, contexts
    UNION ALL
    UNWIND pieces AS piece
    WITH piece[1] AS text, collect(piece[0]) AS contexts WHERE size(text) <= 60
    RETURN '' AS path, 'has' AS field, [text] AS values, contexts
    UNION ALL
    // Each lemma, and the commonest two or three together where it takes them all to fill the slot.
    UNWIND slots AS slot
    UNWIND slot.hits AS hit
    WITH slot.path AS path, 0.9 * size(slot.hits) AS full, hit[1].lemma AS lemma, collect(DISTINCT hit[0]) AS contexts
    WHERE size(contexts) >= 2 AND size(lemma) <= 60
    WITH path, full, lemma, contexts ORDER BY size(contexts) DESC, lemma
    WITH path, full, collect(lemma) AS lemmas, collect(contexts) AS lists
    WITH path, lemmas, lists, [n IN [1, 2, 3] WHERE reduce(sum = 0, list IN lists[..n] | sum + size(list)) >= full][0] AS few
    UNWIND [n IN range(0, size(lemmas) - 1) WHERE size(lists[n]) >= least | [[lemmas[n]], lists[n]]]
         + CASE WHEN few > 1 AND 5 * size(lists[few - 1]) >= size(lists[0])
                THEN [[lemmas[..few], reduce(both = [], list IN lists[..few] | both + [c IN list WHERE NOT c IN both])]]
                ELSE [] END AS atom
    RETURN path, 'lemma' AS field, atom[0] AS values, atom[1] AS contexts
  }
  WITH path, field, values, contexts WHERE size(contexts) >= least
  // Boilerplate shares everything. Words, and what is common and near, go first.
  WITH path, field, values, contexts
  ORDER BY size(contexts) * CASE WHEN field IN ['lemma', 'has'] THEN 3 WHEN path = '' THEN 3 ELSE 1 END DESC, size(path), path, field, values
  LIMIT 28
  RETURN collect([path, field, values, contexts]) AS atoms
}
// Group the contexts by pairs of atoms, and close each group: add every atom that all its contexts share.
CALL (atoms, least) {
  UNWIND range(0, size(atoms) - 1) AS atom
  UNWIND atoms[atom][3] AS context
  WITH context, collect(atom) AS own
  UNWIND range(0, size(own) - 1) AS n
  UNWIND own[n..] AS second
  WITH own[n] * 100 + second AS pair, collect(own) AS members WHERE size(members) >= least
  WITH DISTINCT reduce(shared = members[0], own IN members | CASE WHEN size(shared) <= 1 THEN shared ELSE [atom IN shared WHERE atom IN own] END) AS closed
  RETURN collect(closed) AS groups
}
RETURN feature, atoms, groups
