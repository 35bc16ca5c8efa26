// The notes on these features.
MATCH (note:SyntaxlensNote) WHERE note.feature IN $features
// include note_columns
