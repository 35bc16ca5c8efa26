"""Running a language model and its SAE. It needs the `model` extra, and only `backend` imports torch."""
