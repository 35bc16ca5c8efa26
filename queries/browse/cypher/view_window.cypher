// The words of a window.
MATCH (:Window {id: $window})<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(token)
OPTIONAL MATCH (token)<-[:DEP]-(head)
RETURN collect([token.i, token.text, token.lemma, token.pos, token.dep, coalesce(head.i, token.i), token.space]) AS words
