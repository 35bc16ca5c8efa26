// Every note, or those that have a tag.
MATCH (note:SyntaxlensNote) WHERE $tag IS NULL OR $tag IN note.tags
// include note_columns
