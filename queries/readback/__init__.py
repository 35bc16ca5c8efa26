"""Reading a source back from the graph, as input for the array engine."""
