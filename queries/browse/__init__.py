"""Reading sources, features and contexts, for the commands and the app."""
