"""Structure across features and across sources. docs/comparing.md gives the methods."""
