UNWIND $features AS properties
MATCH (feature:Feature {id: $source + '/' + properties.index})
SET feature += properties
