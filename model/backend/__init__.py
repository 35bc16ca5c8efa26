"""All that imports torch, transformers and SAELens. They are slow to import, so import this only to use it."""
