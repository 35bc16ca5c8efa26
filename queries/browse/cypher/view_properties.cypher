// The property names of each kind of node and edge, from a few features of a source. The server's own listing reads
// the whole graph.
MATCH (source:Source {name: $source})-[:HAS_FEATURE]->(feature) WHERE feature.pattern IS NOT NULL
WITH source, feature LIMIT 20
CALL (feature) {
  MATCH (feature)-[peak:PEAKS_AT]->(token)-[:IN_SENTENCE]->(sentence)-[:IN_WINDOW]->(window)
  RETURN peak, token, sentence, window LIMIT 1
}
CALL (feature) { MATCH (feature)-[firing:FIRES_ON]->() RETURN firing LIMIT 1 }
CALL (feature) { MATCH (feature)-[has:HAS_PATTERN]->(pattern) RETURN has, pattern LIMIT 1 }
UNWIND [['Token', keys(token)], ['Sentence', keys(sentence)], ['Window', keys(window)], ['Feature', keys(feature)],
        ['PEAKS_AT', keys(peak)], ['FIRES_ON', keys(firing)], ['HAS_PATTERN', keys(has)], ['Pattern', keys(pattern)],
        ['Source', keys(source)]] AS entry
UNWIND entry[1] AS name
RETURN entry[0] AS owner, collect(DISTINCT name) AS names
