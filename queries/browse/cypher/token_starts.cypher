// Where each of these tokens starts in its sentence, in characters.
UNWIND $tokens AS id
MATCH (token)-[:IN_SENTENCE]->(sentence) WHERE elementId(token) = id
WITH id, token, sentence.text AS text, reduce(
  n = 0, earlier IN [(sentence)<-[:IN_SENTENCE]-(other) WHERE other.i < token.i | other]
  | n + size(earlier.text) + coalesce(size(earlier.spacing), toInteger(earlier.space))
) AS start
