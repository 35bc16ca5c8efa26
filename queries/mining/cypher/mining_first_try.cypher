// Atoms that are costly to list are first looked for in the ten strongest contexts.
WITH *, [hit IN slots[0].hits WHERE hit[0] < 10] AS tried
