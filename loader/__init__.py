"""The loader takes a researcher's files into the graph. load.py names its stages in order."""
