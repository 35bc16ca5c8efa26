// A row for each sentence of these windows, with its tokens' columns as lists.
UNWIND range(0, size($ids) - 1) AS window
MATCH (:Window {id: $ids[window]})<-[:IN_WINDOW]-(sentence)
WITH window, sentence, [(sentence)<-[:IN_SENTENCE]-(token) | token] AS tokens
RETURN window, sentence.i AS sentence, sentence.start AS start,
       [t IN tokens | t.i] AS i, [t IN tokens | coalesce([(t)<-[:DEP]-(head) | head.i][0], t.i)] AS head,
       [t IN tokens | t.text] AS text, [t IN tokens | t.lemma] AS lemma, [t IN tokens | t.pos] AS pos,
       [t IN tokens | t.tag] AS tag, [t IN tokens | t.dep] AS dep, [t IN tokens | t.space] AS space,
       [t IN tokens | t.spacing] AS spacing
