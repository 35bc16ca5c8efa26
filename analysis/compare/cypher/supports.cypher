MATCH (:Source {name: $source})-[:HAS_SUPPORTS]->(supports)
RETURN supports.table AS table, supports.parts AS parts
ORDER BY supports.part
