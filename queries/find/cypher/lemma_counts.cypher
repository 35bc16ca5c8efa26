// How many tokens have each lemma, counted up to $most.
UNWIND $lemmas AS lemma
CALL (lemma) { MATCH (:Token {lemma: lemma}) WITH 1 AS token LIMIT $most RETURN count(*) AS tokens }
RETURN lemma, tokens
