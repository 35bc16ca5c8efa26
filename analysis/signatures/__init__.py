"""A weighted summary of the words around each feature's peaks, by which features are compared."""
