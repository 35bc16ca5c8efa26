MATCH (saved:SyntaxlensSaved)
RETURN saved.name AS name, saved.kind AS kind, saved.text AS text, saved.parameters AS parameters
ORDER BY name
