// The features that have each tag. With a source, only those that are loaded in it.
MATCH (note:SyntaxlensNote)
WHERE $source IS NULL OR EXISTS { (feature:Feature {id: note.feature}) WHERE feature.source = $source }
UNWIND note.tags AS tag
WITH tag, collect(note.feature) AS features
RETURN tag, features ORDER BY size(features) DESC, tag
