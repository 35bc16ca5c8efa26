"""The last stage of a load: compare the input with the graph, and write what is new."""
