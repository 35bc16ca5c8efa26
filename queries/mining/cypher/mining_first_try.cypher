// Atoms that are costly to list are first looked for in the seven strongest contexts. They are not looked for at all if
// nearly every peak is one uncommon word or piece, which then says more than they could.
WITH feature, least, slots, atoms, CASE
  WHEN any(atom IN atoms WHERE atom[0] = '' AND atom[1] IN ['lemma', 'has']
           AND 5 * size(atom[3]) >= 4 * size(slots[0].hits) AND NOT atom[2][0] IN $frequent_lemmas) THEN []
  ELSE [hit IN slots[0].hits WHERE hit[0] < 7]
END AS tried
