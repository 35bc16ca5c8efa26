// include token_starts
RETURN id, start
