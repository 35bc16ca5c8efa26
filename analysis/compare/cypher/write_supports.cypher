// With a $revision, only while the source is whole and has it. The SET takes the source's lock before that is read.
MATCH (source:Source {name: $source})
SET source.name = source.name
WITH source WHERE $revision IS NULL OR (source.complete AND source.revision = $revision)
MERGE (source)-[:HAS_SUPPORTS]->(supports:Supports {part: $part})
SET supports.table = $table, supports.parts = $parts
