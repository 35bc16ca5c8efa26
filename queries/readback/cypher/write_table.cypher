// The SET changes nothing. It takes the source's lock before the revision is read.
MATCH (source:Source {name: $source})
SET source.name = source.name
WITH source WHERE $revision IS NULL OR (source.complete AND source.revision = $revision)
MERGE (source)-[:HAS_TABLE]->(part:Table {part: $part})
SET part.table = $table, part.parts = $parts
