// Which features fire on the very tokens that this one fires on?
// A feature's firings are known only in its own windows, so these counts are lower bounds.
// param feature: string = "sample/wide/5958"
MATCH (:Feature {id: $feature})-[:FIRES_ON]->(token)<-[firing:FIRES_ON]-(other)
RETURN other.id AS feature, count(*) AS tokens, round(avg(firing.activation), 2) AS mean_activation,
       other.reading AS reading
ORDER BY tokens DESC, feature
