"""From a researcher's files to the graph: read, repair, select, parse, align, write."""
