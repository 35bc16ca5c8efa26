// Delete the patterns that no feature has any more.
MATCH (pattern:Pattern) WHERE pattern.kind IN ['subtree', 'sequence'] AND NOT EXISTS { (pattern)--() }
CALL (pattern) { DELETE pattern } IN TRANSACTIONS OF 20000 ROWS
