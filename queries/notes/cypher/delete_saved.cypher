MATCH (saved:SyntaxlensSaved {name: $name})
DETACH DELETE saved
