// Save a pattern or a query, unless its name is taken and may not be overwritten. Returns what the name stands for.
MERGE (saved:SyntaxlensSaved {name: $saved.name})
ON CREATE SET saved += $saved
ON MATCH SET saved += CASE WHEN $overwrite THEN $saved ELSE {} END
RETURN saved.name AS name, saved.kind AS kind, saved.text AS text, saved.parameters AS parameters
