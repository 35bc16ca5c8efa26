MATCH (feature:Feature {id: $name})
// include rule_columns
