MERGE (source:Source {name: $source})
SET source += $properties
