// Store notes that `lock_notes` has locked, and delete the empty ones.
UNWIND $notes AS properties
MATCH (note:SyntaxlensNote {feature: properties.feature})
SET note += properties
WITH note WHERE note.text = '' AND size(note.tags) = 0
DETACH DELETE note
