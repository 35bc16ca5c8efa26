// Which of these names have neither a feature nor a note.
UNWIND $features AS name
WITH name WHERE NOT EXISTS { (:Feature {id: name}) } AND NOT EXISTS { (:SyntaxlensNote {feature: name}) }
RETURN name
