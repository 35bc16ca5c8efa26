// A dependency in a rule used to match only an earlier word. The notation now says so itself: `>nsubj` is `>--nsubj`.
// A token has no space in it, so these marks cannot be part of a quoted word.
MATCH (feature:Feature) WHERE any(rule IN feature.rules WHERE rule CONTAINS ' >' OR rule CONTAINS ' <')
SET feature.rules = [rule IN feature.rules | replace(replace(rule, ' >', ' >--'), ' <', ' <--')]
