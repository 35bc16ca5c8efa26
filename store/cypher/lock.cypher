// Take the write lock of a node that nothing else writes to. It is held until the transaction ends.
MERGE (lock:SyntaxlensLock)
SET lock.taken = datetime()
