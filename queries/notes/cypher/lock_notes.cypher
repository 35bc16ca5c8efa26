// Take each note's write lock before it is read, making an empty note where there is none.
UNWIND $features AS feature
MERGE (note:SyntaxlensNote {feature: feature})
ON CREATE SET note += {text: '', tags: [], fingerprints: [], edited: ''}
SET note.feature = feature
