// Group the contexts by pairs of atoms, and close each group: add every atom that all its contexts share.
CALL (atoms, least) {
  UNWIND range(0, size(atoms) - 1) AS atom
  UNWIND atoms[atom][3] AS context
  WITH context, collect(DISTINCT atom) AS own
  WITH own, count(*) AS alike
  UNWIND range(0, size(own) - 1) AS n
  UNWIND own[n..] AS second
  WITH own[n] * 100 + second AS pair, collect(own) AS members, sum(alike) AS support WHERE support >= least
  RETURN collect(DISTINCT [atom IN members[0] WHERE all(own IN members WHERE atom IN own)]) AS groups
}
WITH feature, atoms, groups WHERE size(groups) > 0
RETURN feature, atoms, groups
