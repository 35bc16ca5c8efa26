// Take the write lock of a node that nothing else changes. It is held until the transaction ends.
MATCH (graph:Syntaxlens)
SET graph.format = graph.format
