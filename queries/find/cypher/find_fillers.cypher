RETURN lemma, count(*) AS support, count(DISTINCT feature) AS features
ORDER BY support DESC, lemma
