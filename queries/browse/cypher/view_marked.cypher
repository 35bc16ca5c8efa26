// The sentences of these tokens, cut in three at the token.
// include token_starts
RETURN id, [left(text, start), token.text, substring(text, start + size(token.text))] AS parts
