// An atom is [path, field, values, contexts]: what is found at the end of a path, and in which contexts.
CALL (slots, pieces, least) {
  CALL (slots, pieces, least) {
    // That a dependency of the peak exists.
    UNWIND slots AS slot
    WITH slot WHERE slot.path =~ ' [<>]\\S+'
    RETURN slot.path AS path, null AS field, [] AS values, [hit IN slot.hits | hit[0]] AS contexts
    UNION ALL
    // A part of speech. Away from the peak it must be common to be of interest.
    UNWIND slots AS slot
    WITH slot, CASE WHEN slot.path =~ '( \\S+)?' THEN least ELSE 3 * least END AS enough WHERE size(slot.hits) >= enough
    UNWIND slot.hits AS hit
    WITH slot.path AS path, enough, hit[1].pos AS pos, collect(hit[0]) AS contexts
    WHERE size(contexts) >= enough AND pos <> ''
    RETURN path, 'pos' AS field, [pos] AS values, contexts
    UNION ALL
    UNWIND pieces AS piece
    WITH piece[1] AS text, collect(piece[0]) AS contexts WHERE size(text) <= 60
    RETURN '' AS path, 'has' AS field, [text] AS values, contexts
    UNION ALL
    // Each lemma, and the commonest two or three together where it takes them all to fill the slot.
    UNWIND slots AS slot
    CALL (slot) {
      UNWIND slot.hits AS hit
      WITH hit[1].lemma AS lemma, collect(hit[0]) AS contexts WHERE size(contexts) >= 2 AND size(lemma) <= 60
      WITH lemma, contexts ORDER BY size(contexts) DESC, lemma
      RETURN collect(lemma) AS lemmas, collect(contexts) AS lists
    }
    WITH slot.path AS path, lemmas, lists,
         [n IN [1, 2, 3] WHERE reduce(sum = 0, list IN lists[..n] | sum + size(list)) >= 0.9 * size(slot.hits)][0] AS few
    UNWIND [n IN range(0, size(lemmas) - 1) WHERE size(lists[n]) >= least | [[lemmas[n]], lists[n]]]
         + CASE WHEN few > 1 AND 5 * size(lists[few - 1]) >= size(lists[0])
                THEN [[lemmas[..few], reduce(both = [], list IN lists[..few] | both + list)]]
                ELSE [] END AS atom
    RETURN path, 'lemma' AS field, atom[0] AS values, atom[1] AS contexts
  }
  WITH path, field, values, contexts WHERE size(contexts) >= least
  // Boilerplate shares everything. Words, and what is common and near, go first.
  WITH path, field, values, contexts
  ORDER BY size(contexts) * CASE WHEN field IN ['lemma', 'has'] OR path = '' THEN 3 ELSE 1 END DESC, size(path), path, field, values
  LIMIT 20
  RETURN collect([path, field, values, contexts]) AS atoms
}
