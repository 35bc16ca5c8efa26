"""Notes, tags and saved searches: what users write, and the only data that no load can rebuild."""
