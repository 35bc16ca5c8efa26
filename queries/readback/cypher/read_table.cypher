// `parts` is null in the tables that format 1 stored.
MATCH (:Source {name: $source})-[:HAS_TABLE]->(part)
RETURN part.table AS table, part.parts AS parts ORDER BY part.part
