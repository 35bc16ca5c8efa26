"""Contexts laid out as Cytoscape elements, so that no two labels meet."""
